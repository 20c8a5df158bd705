"""Claude Code and Codex at work in a checkout."""
