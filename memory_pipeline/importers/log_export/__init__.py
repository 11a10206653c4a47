"""The lines of `export jsonl`, and how they are put back into a home."""
