"""The backend that runs a checkout as child processes of the console. It isolates nothing."""
