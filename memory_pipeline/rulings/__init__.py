"""A person's rulings, such as confirm and retract. Each reads a view and writes the log."""
