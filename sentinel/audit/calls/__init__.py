"""Where a trial's answers come from.

live     the journal, and failing that the upstream
dry_run  the journal, and failing that a blank answer and a count of what it would cost
"""
