sqs:
  queues:
    payments:
      messages:
        - json: { id: p1, cents: 500 }
