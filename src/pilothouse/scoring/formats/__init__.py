"""A report as JSON, Markdown, JUnit or HTML. Whatever a model said stays text in each."""
