"""What several formats share: JSON, tables, notes, times, and rows of the evidence contract."""
