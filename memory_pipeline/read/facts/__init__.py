"""Facts as a read gives them: their status, wording, history and links."""
