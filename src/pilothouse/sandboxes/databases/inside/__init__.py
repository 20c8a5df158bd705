"""What every Python process of a sandbox imports, as `pilothouse_sandbox`.

That may be any Python, with none of our packages. So this folder imports only the standard library and itself.
"""
