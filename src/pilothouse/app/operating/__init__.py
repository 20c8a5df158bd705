"""What those who run a console watch it by: readiness, metrics and the log of requests."""
