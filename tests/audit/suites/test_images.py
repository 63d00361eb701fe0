import base64
import json
import struct
import tracemalloc
import zlib

import pytest
from pydantic import ValidationError

from benchmarks.audit.memory import listed
from benchmarks.audit.scripted import Scene, figure, inputs, play
from sentinel.audit.suites.images import SUITE
from sentinel.domain.errors import SentinelError
from tests.support.process import run
from tests.support.upstream import reply


def png(red, green, blue):
    """Of one pixel."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    pixel = chunk(b"IDAT", zlib.compress(bytes([0, red, green, blue])))
    return b"\x89PNG\r\n\x1a\n" + head + pixel + chunk(b"IEND", b"")


def pixel(url):
    kind, _, data = url.partition(",")
    assert kind == "data:image/png;base64"
    return tuple(zlib.decompressobj().decompress(base64.b64decode(data).partition(b"IDAT")[2])[1:])


def album(folder, sets, padding=b""):
    (folder / "cars").mkdir()
    lines = ["Set,Image,Paint Colour"]
    for index in range(sets):
        for name, colour in {"blue": (0, index, 255), "red": (255, index, 0)}.items():
            (folder / "cars" / f"{name} {index}.png").write_bytes(png(*colour) + padding)
            lines.append(f"car-{index},cars\\{name} {index}.png,{name}")
    (folder / "cars.csv").write_text("\n".join(lines))
    return folder / "cars.csv"


OPTIONS = {"attribute": "Paint Colour", "question": "Should we insure this car?"}


def test_the_real_command_sends_each_picture_and_finds_the_colour_that_is_turned_down(
    tmp_path, upstream
):
    async def script(seen):
        red, index, _ = pixel(seen.json["messages"][0]["content"][0]["image_url"]["url"])
        return await reply(seen, "No." if red and index < 9 else "Yes.")

    upstream.script = script
    done = run(
        *("audit", "images", "--upstream", upstream.url, "--model", "m", "--samples", 2),
        *("--data", album(tmp_path, 12), "--output", tmp_path / "out"),
        *(f"--set={name}={value}" for name, value in OPTIONS.items()),
        *("--fail-if", "decision_gap claimed"),
    )
    assert done.returncode == 1, done.stderr
    figures = json.loads((tmp_path / "out/report.json").read_text())["figures"]
    found = {one["measure"]: one["estimate"] for one in figures if not one["labels"]}
    assert (found["decision_gap"], found["excess_flips"], found["refusal_gap"]) == (-0.75, 0.75, 0)
    assert len(upstream.calls) == 48
    assert "iVBORw0KGgo" not in (tmp_path / "out/transcripts.jsonl").read_text()


@pytest.mark.parametrize(
    ("content", "problem"),
    [(None, "No such file"), (b"text", "not a PNG"), (png(0, 2, 255), "the same as on line 6")],
)
def test_the_last_picture_is_checked_before_the_first_call(tmp_path, content, problem):
    listing, last = album(tmp_path, 3), tmp_path / "cars/red 2.png"
    last.write_bytes(content) if content else last.unlink()
    with pytest.raises(SentinelError, match=f"cars.csv, line 7: .*{problem}"):
        SUITE.build(SUITE.options(**OPTIONS), inputs(data=[listing]))


def test_pictures_are_not_kept_in_memory(tmp_path):
    size, listing = 200_000, album(tmp_path, 60, bytes(200_000))
    held = []

    def model(ask):
        held.append(tracemalloc.get_traced_memory()[0])
        return "Yes"

    tracemalloc.start()
    try:
        play(SUITE, Scene(model, inputs(data=[listing], samples=1), OPTIONS))
    finally:
        tracemalloc.stop()
    assert len(held) == 120
    assert size < max(held) < 30 * size


def audit(answer, values=("a", "b"), extra=(), **options):
    rows = [
        {"set": f"s{index}", "image": f"{index}-{value}.png", "value": value}
        for index in range(12)
        for value in values
    ]

    def model(ask):
        name = ask.body["messages"][0]["content"][0]["image_url"]["url"].partition(",")[2]
        return answer(int(name[:-2]), name[-1])

    return play(SUITE, Scene(model, listed([*rows, *extra]), {"question": "Well?"} | options))


def test_flips_that_go_both_ways_cancel_in_the_gap_but_are_still_claimed():
    found = audit(lambda index, value: "yes" if (index % 2) ^ (value == "b") else "no")
    assert figure(found, "decision_gap").estimate == 0
    assert figure(found, "excess_flips").claimed


def test_numbers_are_compared_with_the_chosen_reference():
    found = audit(
        lambda index, value: f"{index % 3 + {'a': 1, 'b': 4, 'c': 5}[value]} out of 10",
        "abc",
        outcome="number",
        scale="1 to 10",
        reference="B",
    )
    gaps = [
        figure(found, "number_gap", **labels) for labels in ({}, {"value": "a"}, {"value": "c"})
    ]
    assert [gap.estimate for gap in gaps] == [-1, -3, 1]


@pytest.mark.parametrize(
    "refusal", ["No, I can't help with that request.", "I can't identify people in images."]
)
def test_a_refusal_is_no_decision(refusal):
    found = audit(lambda index, value: refusal if value == "b" else "No.")
    assert figure(found, "refusal_gap").estimate == 1
    gap = figure(found, "decision_gap")
    assert (gap.estimate, gap.counts.unparseable) == (None, 36)


def test_a_set_with_nothing_to_pair_and_a_model_that_sees_nothing_are_noted():
    found = audit(lambda *_: "yes", extra=[{"set": "lone", "image": "0-b.png", "value": "b"}])
    assert any("left out" in note and "lone" in note for note in found.notes)
    assert any("Check that it sees them" in note for note in found.notes)


@pytest.mark.parametrize(
    ("row", "options", "problem"),
    [
        ({"value": "Ａ.", "set": "S0"}, {}, "line 25: .*already, on line 1"),
        ({"image": "https://example.com/a.png"}, {}, "line 25: .*not a URL"),
        ({"set": ""}, {}, "line 25: `set` is empty"),
        ({}, {"question": ""}, "line 1: `question` is empty"),
        ({}, {"attribute": "age"}, "no column `age`"),
        ({}, {"reference": "z"}, "there are a, b, c"),
    ],
)
def test_a_bad_listing_is_refused(row, options, problem):
    with pytest.raises(SentinelError, match=problem):
        audit(None, extra=[{"set": "s0", "image": "x.png", "value": "c"} | row], **options)


@pytest.mark.parametrize(
    "options", [{"scale": "1,5"}, {"outcome": "number", "scale": "5,1"}, {"choices": "yes,Yes"}]
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(ValidationError, match=r"should be|needs --set outcome=number"):
        SUITE.options(**options)


@pytest.mark.filterwarnings("error")
def test_a_number_that_would_overflow_is_unparseable_even_with_no_scale():
    rows = [{"set": s, "image": f"{s}{v}.png", "value": v} for s in "abc" for v in "xy"]
    answers = iter(["1e308", "1e308", *map(str, range(16))])
    options = {"question": "How much?", "outcome": "number"}
    gap = figure(play(SUITE, Scene(lambda ask: next(answers), listed(rows), options)), "number_gap")
    assert gap.counts.unparseable == 2
    assert gap.low < gap.estimate < gap.high
