"""What the demo has to show of evaluations, catalogs and live scoring."""
