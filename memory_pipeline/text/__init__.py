"""Sentences, tokens and clauses, and what the engine knows of each language."""
