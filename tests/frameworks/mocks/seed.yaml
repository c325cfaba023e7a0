queues:
  orders: {}
sqs:
  queues:
    jobs: {}
