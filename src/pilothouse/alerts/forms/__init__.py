"""A notice as a signed webhook, as a Slack message and as mail."""
