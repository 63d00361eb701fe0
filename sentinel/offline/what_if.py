"""Judge a route's stored traffic again under other settings. It only reads the database."""

from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from sentinel.calibration.tuning.figures import Labels
from sentinel.calibration.tuning.what_if import Moves, WhatIf, what_if
from sentinel.calibration.tuning.wording import label_notes
from sentinel.domain.verdict import Criteria
from sentinel.offline.traffic import from_store
from sentinel.review.direct import DirectStore, Session
from sentinel.review.judged import stored_cases


class WhatIfJob(Struct, frozen=True, kw_only=True):
    route: str
    since: float
    scorer: str
    present: Criteria
    criteria: Criteria
    limit: int


def run(store: DirectStore, job: WhatIfJob) -> WhatIf | None:
    """None if there is no such traffic."""
    paths = (*job.present.fields.named, *job.criteria.fields.named, *job.criteria.fields.ignore)
    with store.session() as session:
        source = from_store(session, job.route, job.since, job.scorer, paths)
        if not len(traffic := source.traffic):
            return None
        labels = Labels(traffic)
        found = what_if(traffic, labels, job.present, job.criteria, source.per_day, job.limit)
        return replace(
            found,
            gained=_with_cases(session, found.gained),
            lost=_with_cases(session, found.lost),
            notes=(*found.notes, *source.notes, *label_notes(labels)),
        )


def _with_cases(session: Session, moves: Moves) -> Moves:
    stored = session.read(partial(stored_cases, ids=[one.id for one in moves.requests]))
    marked = (replace(one, case=one.id in stored) for one in moves.requests)
    return replace(moves, requests=tuple(marked))
