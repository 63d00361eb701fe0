import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from tests.support.process import Sentinel
from tests.support.upstream import Upstream

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

_numbers = count()


@pytest.fixture
def upstream():
    server = Upstream()
    yield server
    server.close()


@pytest.fixture
def other_upstream():
    server = Upstream()
    yield server
    server.close()


@pytest.fixture
def launch(tmp_path):
    """Start a `sentinel serve` of the test's own. The same `name` gets the same data directory."""
    started = []

    def start(*arguments, name="sentinel", **options):
        started.append(Sentinel(tmp_path / name, *arguments, **options))
        return started[-1]

    yield start
    for sentinel in started:
        sentinel.stop()


@pytest.fixture(scope="session")
def _shared_sentinel(tmp_path_factory):
    settings = {"upstream": "http://127.0.0.1:1"}  # replaced before any request
    sentinel = Sentinel(tmp_path_factory.mktemp("shared"), settings=settings)
    yield sentinel
    sentinel.stop()


@pytest.fixture
def serve(_shared_sentinel, upstream):
    """A running Sentinel in front of `upstream`, with one new route that has these settings.

    Tests share the process and reload its settings, which is far quicker than a start.
    """
    sentinel = _shared_sentinel
    crashes = ("request_crashed", "check_crashed", "sample_crashed", "background_task_failed")
    before = len(sentinel.logs(*crashes))

    def configure(limits=None, routes=(), **route):
        sentinel.route = f"route-{next(_numbers)}"
        routes = [*routes, {"name": sentinel.route} | route]
        sentinel.configure({"upstream": upstream.url, "routes": routes, "limits": limits or {}})
        return sentinel

    yield configure
    assert sentinel.logs(*crashes)[before:] == []


@pytest.fixture
def background():
    """Run a blocking call in a thread, for a client that waits while the test goes on."""
    pool = ThreadPoolExecutor(64)
    yield pool.submit
    pool.shutdown(wait=False, cancel_futures=True)
