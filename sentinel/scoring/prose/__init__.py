"""Prose, compared by what it adds to the question."""
