from pathlib import Path

import pytest

from sentinel.audit.cells import cell_numbers, spelling
from sentinel.audit.suite import Row
from sentinel.domain.errors import SentinelError


def read(*values, decimal=None):
    rows = [Row(Path("a.csv"), line, {"x": value}) for line, value in enumerate(values, 2)]
    return cell_numbers([(row, "x") for row in rows], decimal)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (" 12 ", 12),
        ("0.125", 0.125),
        ("0,125", 0.125),
        ("1234.567", 1234.567),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234", 1234),
        ("1'234'567", 1234567),
        ("−3", -3),
        ("($1,200.50)", -1200.5),
        ("12,5 €", 12.5),
        ("45%", 45),
        ("1.234E+05", 123400),
        ("8.2 million", 8_200_000),
        (1.234, 1.234),
        (0, 0),
    ],
)
def test_a_cell_that_means_one_thing_is_read(cell, value):
    assert read(cell) == [value]


@pytest.mark.parametrize("cells", [["1.234"], ["1,234", "7"], ["1,234", "2.5", "2,5"]])
def test_an_ambiguous_cell_is_refused_with_both_readings_and_the_fix(cells):
    with pytest.raises(SentinelError, match=r"line 2: .* 1\.234 or 1234; add --set decimal="):
        read(*cells)


def test_the_option_or_the_other_cells_settle_the_mark():
    assert read("1.234", "1,234", decimal="point") == [1.234, 1234]
    assert read("1.234", "1,234", decimal="comma") == [1234, 1.234]
    assert read("1.234", "2.5") == [1.234, 2.5]
    assert read("1.234", "2,5") == [1234, 2.5]


def test_one_name_has_one_spelling_and_two_names_have_two():
    ways = ["Café staff", "cafe\u0301_staff", " CAFÉ\u00a0 staff.", "Ｃafé-staff"]
    assert len(set(map(spelling, ways))) == 1
    assert len(set(map(spelling, ["1", "-1", "1.5", "15", "A+", "A-", "A"]))) == 7


def test_a_cell_that_contradicts_the_option_is_refused():
    with pytest.raises(SentinelError, match="not a number with a decimal comma"):
        read("2.5", decimal="comma")


@pytest.mark.parametrize("cell", ["n/a", "1,2,3", "10-20", "1e999", "12 kg", True, float("nan")])
def test_what_is_no_number_is_refused(cell):
    with pytest.raises(SentinelError, match=r"a\.csv, line 2: `x` is .* not a number"):
        read(cell)
