"""What joins evaluations to repositories."""
