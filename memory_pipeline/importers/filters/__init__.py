"""What is taken out of a text before it reaches the log."""
