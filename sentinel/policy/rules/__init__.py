"""A model's stated rules, for the `rules` audit and the proxy alike.

book          the rules file: each category's rule, and the phrases that describe it
placing       which category a request is in, by embedding
context       the grounds that a request gives, and how it is framed
prediction    what a rule says that the model will do, and what kind of breach the opposite is
"""
