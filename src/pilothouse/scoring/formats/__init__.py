"""A report as JSON, Markdown, JUnit or HTML."""
