"""Users' files: bytes in, text and rows out."""
