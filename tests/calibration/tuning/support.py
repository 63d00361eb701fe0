"""Traffic whose records come from the real scorer."""

from msgspec.structs import replace

from sentinel.calibration.tuning.traffic import Glossary, TrafficBuilder
from sentinel.models import ModelOptions
from sentinel.offline.recorded import read_recording
from sentinel.offline.row_labels import SECRET, read_labels
from sentinel.offline.scoring import judge_here
from sentinel.offline.traffic import as_judged

FAST = ModelOptions(preset="fast")


def scored(row, criteria):
    recording = read_recording(row, criteria.samples)
    return recording, judge_here(recording, criteria, FAST, None)


def judged(rows, criteria):
    """Each row's record, and what their hashes stand for."""
    glossary, found = Glossary(SECRET), []
    for row in rows:
        recording, result = scored(row, criteria)
        glossary.learn(result.assessment.fields)
        found.append(as_judged(recording, read_labels(row), result, criteria))
    return found, glossary


def traffic_of(records, glossary):
    builder = TrafficBuilder(glossary)
    for one in records:
        builder.add(one)
    return builder.build()


def with_record(one, **changes):
    return replace(one, record=replace(one.record, **changes))
