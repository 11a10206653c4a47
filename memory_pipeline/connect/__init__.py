"""Connects an agent to a home: its `settings`, what its `hooks` do, a `doctor`, and runs in the `background`."""
