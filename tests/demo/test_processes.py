import os
import socket

import pytest

from sentinel.demo.client import is_up
from sentinel.demo.processes import HOST, choose_ports, start, watch
from sentinel.domain.errors import SentinelError


@pytest.fixture
def busy():
    with socket.create_server((HOST, 0)) as listener:
        yield listener.getsockname()[1]


def test_a_busy_usual_port_gives_way_to_a_free_one(busy):
    ports = choose_ports((None, busy), (None, busy))
    assert len({busy, *ports}) == 3


def test_a_busy_port_that_was_asked_for_is_an_error(busy):
    with pytest.raises(SentinelError, match=f"Port {busy} is not free"):
        choose_ports((busy, 0))


def test_a_port_that_was_asked_for_is_not_taken_as_anothers_usual_one():
    (free,) = choose_ports((None, 0))
    first, second = choose_ports((None, free), (free, 0))
    assert first != second == free


def test_a_child_ends_with_its_block(tmp_path):
    (port,) = choose_ports((None, 0))
    url = f"http://{HOST}:{port}/"
    module = ["http.server", str(port), "--bind", HOST, "--directory", str(tmp_path)]
    with start("The server", module, tmp_path / "log", os.environ) as child:
        watch([child], until=lambda: is_up(url))
    assert not is_up(url)


def test_a_child_that_dies_is_reported_with_the_end_of_its_log(tmp_path):
    with (
        start("The server", ["no_such_module"], tmp_path / "log", os.environ) as child,
        pytest.raises(SentinelError, match=r"The server stopped\..*No module named no_such_module"),
    ):
        watch([child], until=lambda: False)
