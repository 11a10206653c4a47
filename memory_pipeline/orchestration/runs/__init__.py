"""Dagster's runs: launching one, reporting on it, and cleaning up after it."""
