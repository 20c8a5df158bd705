"""The console's operations, worded and sized for a model. The facade and the assistant both call them."""
