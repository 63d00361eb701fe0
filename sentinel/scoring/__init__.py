"""The score: how well a set of answers supports its first. Pure; models come in by a Protocol.

readings      each answer -> a document or a claim, with no model
structure/    finds JSON, labels and tool calls in a text; decisions/ compares them by field
prose/        finds what prose commits to; failing that, compares terms, and then asks the models
values/       literals, numbers, formulas, times, indicators and code, each by its own rules
comparison    any two answers -> how surely they agree; refusal says which ones refuse
clusters      agreements -> groups of one meaning
witnesses     a second model's answers, and those to reworded requests -> a signal each
assess        all of that, and logits -> named signals -> ensemble -> the score, and a summary
"""

from sentinel.scoring.assess import assess
from sentinel.scoring.decisions.documents import values_at
from sentinel.scoring.decisions.labels import same_value
from sentinel.scoring.ensemble import combine

VERSION = 2
"""Raised with any change to a result, which makes every profile stale. Golden scores hold it."""

__all__ = ["VERSION", "assess", "combine", "same_value", "values_at"]
