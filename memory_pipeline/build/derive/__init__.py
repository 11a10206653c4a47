"""Deriving a stage's rows: what it reads, what it calls, and where its rows and vectors go."""
