"""Where a trial's answers come from.

live       the journal, and failing that the endpoint's lane
rehearsal  the journal, and failing that a blank answer and a count of what it would cost
"""
