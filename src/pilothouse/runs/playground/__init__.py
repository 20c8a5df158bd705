"""A traced model call, edited and sent again."""
