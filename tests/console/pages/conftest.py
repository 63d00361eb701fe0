import pytest

from tests.console.pages.support import open_console


@pytest.fixture
def database_url():
    """The pages hold no SQL, so one database is enough."""


@pytest.fixture
async def analyst(review):
    async with open_console(review, "analyst-1") as console:
        yield console


@pytest.fixture
async def stranger(review):
    async with open_console(review) as console:
        yield console
