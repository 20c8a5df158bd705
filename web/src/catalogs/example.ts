export const EXAMPLE = `catalog: support_desk
name: Support Desk
products:
  - key: triage
    agent: Triage  # by name or slug
    sets:
      - key: smoke
        scenarios:
          - key: refund_request
            prompt: Refund order 1042.
            expect:
              tools: [lookup_order]
`;
