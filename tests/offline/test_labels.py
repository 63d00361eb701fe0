import json

import pytest

from sentinel.calibration.rows import read_examples
from sentinel.offline.labels import read_file


def examples(path, content, rating="consistency"):
    path.write_bytes(content)
    return read_examples(list(read_file(path, rating)), 0.5, 0.75, rating.lower())[0]


def test_a_windows_sheet_keeps_its_ids(tmp_path):
    content = "ID;Score;Correct\r\nGröße-1;0,25;WAHR\r\n".encode("cp1252")
    [one] = examples(tmp_path / "labels.csv", content)
    assert (one.id, one.base_score, one.correct) == ("Größe-1", 0.25, True)


def test_keys_in_json_are_found_like_headings(tmp_path):
    rows = [{"ID": "a", "Score": 0.25, "Correct": False, "Quality_A": 4, "Quality_B": 2}]
    [one] = examples(tmp_path / "labels.json", json.dumps(rows, indent=2).encode(), "Quality")
    assert (one.id, one.base_score, one.correct) == ("a", 0.25, False)
    assert sorted(one.ratings.values()) == [2, 4]


@pytest.mark.parametrize(
    "times",
    [
        ("2026-01-03T09:05:00+00:00", "2026-01-03T14:05:00+00:00", "2026-01-04T09:05:00+00:00"),
        ("1/3/2026 9:05 AM", "1/3/2026 2:05 PM", "1/4/2026 9:05 AM"),
        ("03.01.26 09:05", "03.01.26 14:05", "04.01.26 09:05"),
        ("September 10, 2026, 9:05", "September 10, 2026, 14:05", "September 11, 2026, 9:05"),
        ("46025,378", "46025,587", "46026,378"),
    ],
)
def test_a_day_is_one_period_however_a_spreadsheet_saved_it(tmp_path, times):
    content = "score;correct;created_at\n" + "".join(f"0.5;yes;{time}\n" for time in times)
    morning, afternoon, next_day = examples(tmp_path / "labels.csv", content.encode())
    assert morning.period == afternoon.period != next_day.period
