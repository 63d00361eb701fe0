"""What other settings would have done to recorded traffic, and which would have done best. Pure.

traffic      records with their votes and labels -> one table
rejudge      that table and any criteria -> each request's reason, as the engine would give it
figures      reasons and labels -> reviews, catches, misses and tokens, with intervals
candidates   the settings worth trying
search       the choice among them, and its cross-validation: `sentinel tune`
what_if      one setting against what happened, with the cases gained and lost
wording      all of that in words
"""
