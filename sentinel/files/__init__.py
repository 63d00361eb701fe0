"""Users' files, however they were saved.

`source` opens a file and decodes it, `records` reads JSON and `tables` reads CSV. `rows` chooses
between the two, and is what the commands call. `output` writes.
"""
