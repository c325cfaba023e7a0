beanstalkd:
  queues:
    mail:
      messages: [ada@example.com]
