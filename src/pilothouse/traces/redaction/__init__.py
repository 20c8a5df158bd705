"""A tenant's own rules for what is masked before a span is stored."""
