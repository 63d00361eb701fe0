"""Every public name that a release had is still there. New ones are welcome."""

import pytest

from tests.released.interface import entries
from tests.released.support import HERE


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return entries(tmp_path_factory.mktemp("interface"), HERE.parent.parent)


def test_no_public_name_is_lost(release, today):
    lost = [
        line for line in (release / "interface.txt").read_text().splitlines() if line not in today
    ]
    assert not lost, f"Release {release.name} had these:\n" + "\n".join(lost)


def test_the_labels_of_every_metric_are_seen(today):
    """Or the next release's list would miss them. Give the metric a series in `interface.py`."""
    assert [line for line in today if line.startswith("metric-without-series")] == []
