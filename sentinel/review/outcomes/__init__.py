"""Outcomes: the truth about requests, reported later and in bulk.

reports     what is reported, checked row by row, and what came of it
files       a ticket system's export -> those rows
labelling   which records an outcome labels, and how (pure)
stored      the SQL
importing   all of it in order, in short transactions
"""
