"""Turns what a format yields into rows of the log."""
