"""Who is calling and what they may do: keys, permissions, quotas, the vault and the scrubber."""
