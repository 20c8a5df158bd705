"""A small shop with an assistant, and one fault."""
