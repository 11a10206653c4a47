"""Everything here is loaded by `definitions.py`."""
