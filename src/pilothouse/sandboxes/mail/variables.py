"""The variables from which apps usually take their mail server."""

from pilothouse.sandboxes.databases.inside.mail import HOST

_PREFIXES = ("SMTP", "MAIL", "EMAIL")
_SECURING = ("TLS", "SSL", "USE_TLS", "USE_SSL", "STARTTLS", "SSL_TLS")


def mail_variables(port: int) -> dict[str, str]:
    """Off is written 0, which every usual reader takes."""
    values = {"HOST": HOST, "SERVER": HOST, "PORT": str(port), "URL": f"smtp://{HOST}:{port}"}
    values |= dict.fromkeys(_SECURING, "0")
    return {f"{prefix}_{name}": value for prefix in _PREFIXES for name, value in values.items()}
