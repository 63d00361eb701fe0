"""Programs that some tests need and that the project does not install."""

import os

import pytest


def missing(reason):
    """Skip with the reason, but fail in CI, which must provide everything."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
