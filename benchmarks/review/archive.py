"""Fills a database with a month of synthetic triage cases.

Ten thousand go through `Review.open_case`. SQL then copies them under new ids, which takes minutes
where storing each would take an hour. The newest fifth stays open: a quarter of that is one storm,
and the rest are storms of one. A thousand holds and one case with a unique word come last.
"""

import asyncio
import json
import random
import time
from itertools import accumulate, product
from pathlib import Path

import sqlalchemy as sa

from sentinel.domain.case import Case
from sentinel.domain.verdict import Reason
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from sentinel.review.store import search
from sentinel.review.store.connections import connect, locate
from sentinel.review.store.tables import TALLIES, cases, model_tallies, tallies
from tests.review.support import make_case, make_hold

ORIGINALS = 10_000
OPTIONS = {"retention_days": 365, "expire_hours": 24 * 365}
ROUTES = {"triage": 70, "phishing": 20, "assistant": 9.9, "audit": 0.1}
REASONS = {
    Reason.LOW_SCORE: 60,
    Reason.FIELD_SPLIT: 35,
    Reason.REFUSAL_SPLIT: 4.9,
    Reason.VETO: 0.1,
}
WORDS = [f"word{rank}" for rank in range(1, 20_001)]
"""Drawn by Zipf's law: word1 is in nine cases of ten, word100 in 3%, word5000 in 0.06%."""
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def invent(rng: random.Random, extra: str = "") -> Case:
    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, cum_weights=_WEIGHTS, k=count))

    host = f"10.{rng.randrange(4)}.{rng.randrange(256)}.{rng.randrange(256)}"
    answers = [
        json.dumps({"verdict": rng.choice(["malicious", "benign"]), "host": host, "why": words(2)})
        for _ in range(5)
    ]
    return make_case(
        f"Triage this alert from {host}: {words(20)} {extra}",
        tuple(answers),
        explanation="verdict: malicious 3, benign 2; host unanimous",
        route=rng.choices([*ROUTES], [*ROUTES.values()])[0],
        reason=rng.choices([*REASONS], [*REASONS.values()])[0],
        model=rng.choice(["model-1", "model-2"]),
        score=rng.random() * 0.8,
        group="storm" if rng.random() < 0.25 else None,
    )


async def fill(data_dir: Path, url: str | None, total: int) -> None:
    rng = random.Random(1)
    review = await Review.open(ReviewOptions(**OPTIONS), data_dir, url)
    for _ in range(ORIGINALS // 100):
        await asyncio.gather(*(review.open_case(invent(rng)) for _ in range(100)))
    await review.close()
    await asyncio.to_thread(_multiply, connect(locate(data_dir, url)), total // ORIGINALS)
    review = await Review.open(ReviewOptions(**OPTIONS), data_dir, url)
    for _ in range(10):
        holds = [make_hold(86_400 + rng.random()) for _ in range(100)]
        await asyncio.gather(*(review.open_case(invent(rng), hold=hold) for hold in holds))
    await review.open_case(invent(rng, "needle"))
    await review.close()


def _multiply(engine: sa.Engine, copies: int) -> None:
    now, sqlite = time.time(), engine.dialect.name == "sqlite"

    def run(*statements: str) -> None:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN" if sqlite else "SET LOCAL synchronous_commit = off")
            if sqlite:
                connection.exec_driver_sql("PRAGMA cache_size = -1000000")
            for statement in statements:
                connection.exec_driver_sql(statement)

    for copy in range(1, copies):
        shift, mine = copy * ORIGINALS, f"WHERE seq <= {ORIGINALS}"
        created = f"{now - 30 * 86_400 * (1 - copy / copies)} + seq / 1000.0"
        changed = {
            "seq": f"seq + {shift}",
            "id": f"id || '-{copy}'",
            "created_at": created,
            "counted_at": created,
            "rank": f"rank - {copy * 1e-6}",
        }
        for name in ("storm", "facet"):
            changed[name] = f"{name} || CASE WHEN group_name IS NULL THEN '-{copy}' ELSE '' END"
        if copy < copies * 0.8:
            changed |= _settled(created)
        names = [column.name for column in cases.c]
        bucket = f"' u' || (seq + {shift}) || ' s' || ((seq + {shift}) / {search._BUCKET}) || ' '"
        run(
            f"INSERT INTO cases ({', '.join(names)})"
            f" SELECT {', '.join(changed.get(name, name) for name in names)} FROM cases {mine}",
            f"INSERT INTO case_bodies SELECT seq + {shift}, data FROM case_bodies {mine}",
            f"INSERT INTO case_terms SELECT seq + {shift}, replace(terms, ' s0 ', {bucket})"
            f", version FROM case_terms {mine}",
            f"INSERT INTO case_previews SELECT seq + {shift}, data FROM case_previews {mine}",
            f"INSERT INTO records (id, created_at, route, data) SELECT cases.id || '-{copy}',"
            f" {created}, cases.route, data FROM cases JOIN records USING (id) {mine}",
        )
        print(f"\r{(copy + 1) * ORIGINALS:,} cases", end="", flush=True)
    print()
    settle = _settled(str(now - 30 * 86_400)) | {"created_at": str(now - 30 * 86_400)}
    run(
        f"UPDATE cases SET {', '.join(f'{k} = {v}' for k, v in settle.items())} {mine}",
        "DELETE FROM facets",
        "INSERT INTO facets SELECT facet, storm, route, model, verdict, reason, size, rank, seq"
        " FROM (SELECT facet, storm, route, model, verdict, reason, rank, seq,"
        " count(*) OVER (PARTITION BY facet) AS size,"
        " row_number() OVER (PARTITION BY facet ORDER BY rank, seq) AS place"
        " FROM cases WHERE status = 'open') AS ranked WHERE place = 1",
        "DELETE FROM backlog",
        "INSERT INTO backlog SELECT route, sum(size), 0 FROM facets GROUP BY route",
        "INSERT INTO decisions (at, analyst, act, case_id, route, scope, waited)"
        " SELECT settled_at, settled_by, decision, id, route, 'case', 60 FROM cases"
        " WHERE status = 'resolved'",
        *([] if sqlite else ["SELECT setval('cases_seq_seq', max(seq)) FROM cases"]),
    )
    hours = range(int(now // 3600) - 720, int(now // 3600) - 1)
    counts = dict.fromkeys(TALLIES, 1000)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        rows = [{"hour": hour, "route": route} | counts for hour in hours for route in ROUTES]
        connection.execute(tallies.insert(), rows)
        names = [("total", name) for name in TALLIES[:9]]
        names += [(kind, f"field-{n}") for kind in ("fields", "sole_fields") for n in range(3)]
        names += [("reasons", reason.value) for reason in REASONS]
        keys = product(hours, ROUTES, ("model-1", "model-2"), names)
        rows = [
            {"hour": hour, "route": route, "model": model, "kind": kind, "name": name, "amount": 9}
            for hour, route, model, (kind, name) in keys
        ]
        with engine.begin() as writing:
            writing.execute(model_tallies.insert(), rows)
        if not sqlite:  # Autovacuum would have done this over the month.
            connection.exec_driver_sql("VACUUM ANALYZE")
    engine.dispose()


def _settled(created: str) -> dict[str, str]:
    decided = "CASE WHEN seq > 1000 THEN {} ELSE {} END".format
    return {
        "status": decided("'resolved'", "'expired'"),
        "settled_at": f"{created} + 60",
        "settled_by": decided("'analyst-1'", "NULL"),
        "decision": decided("'approve'", "NULL"),
        "expiry": decided("NULL", "'unreviewed'"),
    }
