"""The audit log: who did what that takes a permission, and who was refused."""
