import pytest

from sentinel.models import ModelOptions, load_models
from sentinel.scoring.models import Models


@pytest.fixture(scope="session")
def models() -> Models:
    return load_models(ModelOptions())
