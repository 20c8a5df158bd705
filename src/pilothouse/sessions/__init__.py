"""Whatever can be played back: the list, and the timelines."""
