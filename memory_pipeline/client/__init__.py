"""Other ways to make `Memory`'s calls: on a server, and from async code."""
