"""Forgetting: erasing messages from the log, and purging all that was derived from them."""
