"""The database, and what every part of the review writes through.

tables, migrations/, schema    what is stored, and how an older database is brought up to date
connections, database          SQLite or PostgreSQL; threads, time limits, and whether it is up
records, counts                each request's record, the hourly counts, the sums of open cases
paging                         limits and cursors
redaction, search              applied to all text on its way in
"""
