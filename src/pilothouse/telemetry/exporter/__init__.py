"""Sends this process's OpenTelemetry spans to a console."""
