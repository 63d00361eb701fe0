import pytest

from tests.released.support import RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of what one release wrote."""
    return request.param
