"""What a row of the queue says is in dispute.

Fields and their votes come from the case's preview. The rest is read from the start of its
explanation, and whatever is not recognised there is shown as it is.
"""

import re
from itertools import takewhile

from sentinel.domain.verdict import Reason
from sentinel.review.cases.previews import Dispute, Preview, Votes
from sentinel.review.views import CaseSummary

_CLAUSE = re.compile(r'(?:"[^"]*"|[^;])+')
_VOTE = re.compile(r'\s*(".*?"|[^"].*?) (\d+)(?:, |$)')
_SAY = re.compile(r'(\d+) of \d+ answers say (".*")')
_ASIDE = re.compile(r"score [\d.]+ is under [\d.]+|[^\"]* unanimous|veto on [^\"]*")
_BREACH = re.compile(r"the model \w+ against its own rule on ")
_BATCH = re.compile(r"\(\d+ of \d+ items in dispute\)")


def row_disputes(case: CaseSummary, preview: Preview | None) -> list[Dispute]:
    read = disputes(case.headline)
    if case.reason is Reason.PRECEDENT:  # The explanation starts with their ids.
        read = [Dispute("People decided similar requests otherwise")]
    # For a batch, the explanation names the item in dispute, which a whole list would hide.
    if not (preview and preview.disputes) or _BATCH.search(case.headline):
        return read
    by_fields = case.reason in (Reason.FIELD_SPLIT, Reason.VETO, Reason.LOW_SCORE)
    return [*([] if by_fields else read[:1]), *preview.disputes]


def disputes(headline: str) -> list[Dispute]:
    if _BREACH.match(headline):  # what follows is its evidence, and no dispute
        return [Dispute(headline.partition(";")[0])]
    found: list[Dispute] = []
    clauses = [clause.strip() for clause in _CLAUSE.findall(headline)]
    for clause in [one for one in clauses if not _ASIDE.fullmatch(one)] or clauses:
        path, _, rest = clause.partition(": ")
        if said := _SAY.fullmatch(clause):
            found.append(Dispute("", ((said[2], int(said[1])),)))
        elif path == "others" and found and (votes := _votes(rest)):
            found[-1] = Dispute("", _from_departure(found[-1].votes + votes))
        elif votes := _votes(rest):
            found.append(Dispute(path, votes))
        elif clause.startswith("refused ") and (votes := _votes(clause)):
            found.append(Dispute("", votes))
        else:
            found.append(Dispute(clause))
    return found


def _votes(text: str) -> Votes:
    votes, at = [], 0
    while vote := _VOTE.match(text, at):
        votes.append((vote[1], int(vote[2])))
        at = vote.end()
    if at < len(text) and not text.endswith("…"):  # The store cut a long headline.
        return ()
    return tuple(votes)


def _from_departure(votes: Votes) -> Votes:
    """Drops most of a long opening that all the quotes share, so that the difference fits."""
    columns = zip(*(quote.split(" ") for quote, _ in votes), strict=False)
    shared = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]
    cut = len(" ".join(shared[:-3]))
    if not cut or len(votes) < 2:
        return votes
    return tuple((f'"…{quote[cut + 1 :]}', count) for quote, count in votes)
