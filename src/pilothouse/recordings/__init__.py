"""What a browser showed, as stored events."""
