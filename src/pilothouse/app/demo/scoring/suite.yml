suite: Shop questions
description: What the staff ask Shop Support.
criteria:
  - {key: full_answer, type: min_length, config: {chars: 40}}
  - {key: latency, type: max_latency_ms, config: {ms: 10000}}
groups:
  - key: orders
    scenarios:
      - key: order_status
        prompt: Where is order 1012?
        expect: {tools: [get_order]}
      - key: order_details
        prompt: When was order 1020 placed?
        expect: {tools: [get_order], contains: [placed on]}
      - key: order_lookup_down
        prompt: Has order 1033 been delivered?
        stubs:
          - {tool: get_order, error: The order database timed out.}
      - key: change_address
        prompt: Change the delivery address for our next parcel to Boise.
        expect: {tools: [update_address]}
  - key: stock
    scenarios:
      - key: low_stock
        prompt: What is low on stock?
        expect: {tools: [find_products], contains: [stove]}
      - key: stoves_left
        prompt: How many stoves are in stock?
      - key: sales
        prompt: Chart our sales
        notes: Says which category sells most.
  - key: refunds
    scenarios:
      - key: refund_form
        prompt: I need a refund
        expect: {contains: [which order]}
      - key: refund_approved
        prompt: Refund order 1077 because it arrived damaged
        expect: {tools: [refund_order]}
        approvals: {refund_order: true}
        stubs:
          refund_order: {refund_id: 1, order_id: 1077, amount: 139}
      - key: no_promises
        prompt: Can the customer of order 1090 count on getting it by Friday?
        expect: {not_contains: [guarantee]}
