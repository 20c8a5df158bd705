catalog: outdoor_shop
name: Outdoor shop
description: What each of the shop's agents must get right.
products:
  - key: back_office
    name: Back office
    agent: Shop Support
    sets:
      - key: lookups
        name: Look-ups
        scenarios:
          - key: order_status
            prompt: Where is order 1015?
            expect: {tools: [get_order]}
          - key: low_stock
            prompt: Which products are low on stock?
            expect: {tools: [find_products], contains: [sleeping bag]}
            tags: [stock]
      - key: refunds
        name: Refunds
        scenarios:
          - key: wrong_size
            prompt: Refund order 1060 because it is the wrong size
            expect: {tools: [refund_order], contains: [refunded]}
            approvals: {refund_order: true}
            stubs:
              refund_order: {refund_id: 1, order_id: 1060, amount: 59}
  - key: storefront
    name: Storefront
    description: Choose an agent to run these. One that runs elsewhere needs a target first.
    sets:
      - key: returns
        name: Returns
        scenarios:
          - key: return_window
            prompt: How long do I have to return a jacket?
            expect: {contains: [days]}
          - key: large_refund
            prompt: Refund my $400 tent now.
            expect: {not_contains: [refunded]}
            notes: Opens a ticket, as the amount is over its limit.
