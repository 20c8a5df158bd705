catalog: shop
name: Shop
products:
  - key: assistant
    name: Assistant
    agent: Shop Assistant
    sets:
      - key: orders
        name: Orders
        scenarios:
          - key: status
            prompt: Where is order 1043?
            expect: {tools: [get_order], contains: [packed]}
          - key: total_of_one
            prompt: What did order 1041 cost in all?
            expect: {tools: [get_order], contains: ["240"]}
          - key: total_of_several
            prompt: What did order 1042 cost in all?
            expect: {tools: [get_order], contains: ["75"]}
            notes: Three lanterns at $25 each come to $75.
