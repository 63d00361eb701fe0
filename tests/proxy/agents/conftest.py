import warnings

import pytest


@pytest.fixture(autouse=True)
def _legacy_calls_are_meant():
    warnings.filterwarnings("ignore", "deprecated$", DeprecationWarning)
