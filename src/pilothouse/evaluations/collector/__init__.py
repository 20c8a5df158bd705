"""Takes in the reports of evaluations that ran elsewhere."""
