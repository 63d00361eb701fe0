"""Which requests are alike, and how the index finds them."""

import hashlib
import json
import random
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.domain.precedent import Precedent
from sentinel.scoring.precedents.index import PrecedentIndex
from sentinel.scoring.precedents.vectors import MAX_ENTRIES, entries_of, vector_of
from sentinel.wire import read_request
from tests.support.precedents import KINDS, SYSTEM, alert
from tests.support.process import body


def vector(request, secret=b"key"):
    return vector_of(secret, read_request(body(request) if isinstance(request, str) else request))


def index(**requests):
    return PrecedentIndex(Precedent(id, vector(request)) for id, request in requests.items())


def found(index, request, without=()):
    return [p.id for near in index.near(vector(request), without) for p in near.precedents]


def words(chance, count):
    return " ".join("".join(chance.choices(ascii_lowercase, k=7)) for _ in range(count))


@pytest.mark.parametrize("kind", KINDS)
def test_an_alert_finds_those_of_its_kind_and_no_other(kind):
    known = index(**{f"{k}-{n}": alert(k, n) for k in KINDS for n in (1, 2)})
    assert sorted(found(known, alert(kind, 3))) == [f"{kind}-1", f"{kind}-2"]


def test_the_very_first_precedent_is_found_by_its_like_alone():
    known = index(one=alert("backup", 1))
    assert found(known, alert("backup", 2)) == ["one"]
    assert [found(known, alert(kind, 1)) for kind in KINDS if kind != "backup"] == [[]] * 3


LOG, MAIL = "The disk filled up with rotated logs", "Somebody mailed payroll to a stranger"
STAMP = "9f8e7d6c5b4a39281706f5e4d3c2b1a0 at 2026-03-01T10:15:00Z from 10.0.0.5, INC-2026-77"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: {"messages": [{"role": "system", "content": SYSTEM}, *body(text)["messages"]]},
        lambda text: f"{SYSTEM}\n\n{text}",
        lambda text: f"{text} {STAMP}",
        lambda text: json.dumps({"id": "abcdef12", "seen": STAMP, "description": text}),
    ],
    ids=["system prompt", "instructions in the turn", "ids and times", "keys"],
)
def test_what_surrounds_two_requests_does_not_make_them_alike(wrap):
    known = index(one=wrap(LOG))
    assert found(known, wrap(MAIL)) == []
    assert found(known, wrap(LOG)) == ["one"]


def test_a_system_prompt_that_few_precedents_have_does_not_make_short_messages_alike():
    def asked(text):
        return {"messages": [{"role": "system", "content": SYSTEM}, *body(text)["messages"]]}

    others = {str(number): words(random.Random(number), 9) for number in range(30)}
    known = index(one=asked("Printer jammed"), **others)
    assert found(known, asked("Forgot password")) == []
    assert found(known, asked("The printer has jammed again")) == ["one"]


def test_a_script_without_spaces_is_read():
    known = index(a="服务器上的备份任务删除了所有卷影副本", b="用户打开了带有宏的发票文档")
    assert found(known, "夜间的备份任务删除了全部卷影副本") == ["a"]


def test_a_vector_is_a_stored_format_and_depends_on_the_secret():
    """If this fails, the precedents in users' databases no longer match new requests."""
    ours = vector(alert("backup"))
    assert hashlib.sha256(ours.entries).hexdigest()[:16] == "32fca86dd34f048d"
    assert ours.digest == 21340865066668821
    assert set(entries_of(ours)).isdisjoint(entries_of(vector(alert("backup"), b"other")))


def test_a_vector_is_bounded_and_what_was_not_read_makes_no_twins():
    filler = words(random.Random(0), 50_000)
    a, b = (vector(f"{filler} {fact} {filler}") for fact in (LOG, MAIL))
    assert len(entries_of(a)) <= MAX_ENTRIES
    assert PrecedentIndex([Precedent("a", a)]).near(b) == []


@given(st.text())
def test_any_text_with_a_term_finds_itself(text):
    near = index(one=text).near(vector(text))
    assert [one.similarity for one in near] == [1.0] * bool(vector(text).entries)


def test_the_nearest_is_found_among_more_than_are_measured():
    chance = random.Random(0)
    texts = {str(number): words(chance, 30) for number in range(1500)}
    known = index(**texts)
    for id in map(str, range(0, 1500, 50)):
        changed = f"{texts[id][: 8 * 22]} {words(chance, 8)}"
        assert found(known, changed) == [id]


@settings(max_examples=25)
@given(st.sets(st.integers(0, 11)))
def test_to_leave_out_or_remove_precedents_is_as_if_they_had_never_been(gone):
    requests = {f"p{n}": alert(list(KINDS)[n % 4], n) for n in range(12)}
    ids, asked = {f"p{n}" for n in gone}, vector(alert("backup", 20))
    wanted = index(**{id: one for id, one in requests.items() if id not in ids}).near(asked)
    known = index(**requests)
    assert known.near(asked, ids) == wanted
    for id in ids:
        known.remove(id)
    assert known.near(asked) == wanted
