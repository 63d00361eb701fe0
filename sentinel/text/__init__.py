"""Numbers and words: how they are read from text, and how they are written for people."""
