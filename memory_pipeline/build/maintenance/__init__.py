"""Commands that rebuild, check or repair a home."""
