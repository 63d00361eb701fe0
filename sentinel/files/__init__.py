"""Users' files, however they were saved.

`source` opens a file and decodes it, `records` reads JSON and `tables` reads CSV, into which
`workbooks` turns a sheet. `rows` chooses among them, and is what the commands call.
`output` writes.
"""
