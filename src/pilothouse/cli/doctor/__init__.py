"""`pilothouse doctor`, which finds what would stop or endanger a console, and changes nothing."""
