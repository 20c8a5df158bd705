"""The console's own members: their roles, passwords, sessions and invitations, and OpenID Connect."""
