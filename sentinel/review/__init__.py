"""Cases, labels and records in SQLite or PostgreSQL, and the notifications about them.

    service.Review       what the proxy calls, and the background work
    cases/service        `CaseService`: what the console calls
    direct               the database as a command uses it, beside the replicas
    store/               the tables, migrations and connections, records, redaction and search
    cases/               the queue, decisions, labels, holds and profiles
    outcomes/            the truth, reported later and in bulk
    notify/              the outbox and its delivery

A replica keeps nothing of its own but records that wait for their batch, so it may die at any time.
"""
