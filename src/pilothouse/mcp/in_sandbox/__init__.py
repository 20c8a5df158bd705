"""What a console serves only when it runs in a sandbox, to the console that booted it."""
