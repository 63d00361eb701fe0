"""Which of the store's records are judged again, and what is said of the others."""

import time
from collections import Counter

from sentinel.domain.verdict import Criteria, Reason, Verdict
from sentinel.offline import traffic
from sentinel.offline.traffic import from_file, from_store
from sentinel.review.direct import DirectStore
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from tests.calibration.tuning.support import FAST
from tests.review.support import make_record
from tests.review.voting import PASSED, classes, keep
from tests.support import alerts

DAY = 86_400


async def test_records_without_votes_serve_until_most_have_them(tmp_path):
    def read(days):
        with DirectStore(tmp_path, None).session() as session:
            return from_store(session, "triage", now - days * DAY, "2:abc/5", ())

    review, now = await Review.open(ReviewOptions(), tmp_path, None), time.time()
    for days in (9, 8, 7, 6):
        old = {"base_score": 0.9, "agreement": 1.0, "scorer": "1:abc/5"}
        review.keep(make_record(**PASSED | old, created_at=now - days * DAY))
    voted = [
        keep(review, classes("TP"), created_at=now - n * DAY, scorer="2:abc/3") for n in (2, 1)
    ]
    review.keep(make_record(verdict=Verdict.UNSCORED, reason=Reason.NOT_SAMPLED, score=None))
    keep(review, classes("TP"), route="other")
    await review.close()

    older, newer = read(10), read(6.5)
    assert (len(older.traffic), older.per_day) == (4, 4 / 3)
    assert "only a threshold and agreement apply" in " ".join(older.notes)
    assert (newer.traffic.ids, newer.per_day) == (voted, 2)
    assert [note.partition(".")[0] for note in newer.notes] == [
        "Left out: 1 request whose answers were not compared",
        "Left out: 1 record of another release",
    ]


async def test_of_a_long_file_whole_groups_are_drawn_from_all_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(traffic, "MOST_SCORED", 60)
    file = alerts.write(tmp_path / "answers.jsonl", alerts.generated(100, repeats=3))
    source = await from_file(file, "default", None, Criteria(), FAST)
    drawn = Counter(int(id.split("-")[1]) for id in source.traffic.ids)
    assert set(drawn.values()) == {3}
    assert 10 < len(drawn) < 30
    assert min(drawn) < 30 < 70 < max(drawn)
    assert source.notes == ["Of the file's 300 rows, a random 20% of the groups were scored."]
