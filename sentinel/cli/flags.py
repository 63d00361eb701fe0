"""Flags that several commands share.

A flag that stands for a setting is text here. The settings parse it, so that a bad value gets the
same one-line error from a flag, a variable or the file.
"""

import math
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sentinel.domain.errors import SentinelError

if TYPE_CHECKING:
    from sentinel.review.direct import DirectStore


def setting(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Config = Annotated[Path | None, setting("FILE", "A YAML file of settings and routes.")]
Upstream = Annotated[str | None, setting("URL", "The base URL that the SDK had.")]
DataDir = Annotated[
    str | None, setting("DIR", "For the database and the admin token. [default: sentinel-data]")
]
DatabaseUrl = Annotated[str | None, setting("URL", "postgresql://..., in place of SQLite.")]
Threshold = Annotated[str | None, setting("X", "A score under this is inconsistent.")]


def read_time(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise SentinelError("--since: should be like 2026-01-31 or 2026-01-31T14:00") from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def read_share(flag: str, text: str) -> float:
    from sentinel.text.numerals import sole_number

    share = sole_number(text.strip(), amounts=False).get(".", math.nan)
    share /= 100 if "%" in text else 1
    if not 1e-6 <= share < 1:
        raise SentinelError(f"{flag}: should be between 0 and 1, such as 0.05 or 5%")
    return share


def store(data_dir: str | None, database_url: str | None, config: Path | None) -> "DirectStore":
    from sentinel.review.direct import DirectStore
    from sentinel.settings import load_settings

    settings = load_settings({"data_dir": data_dir, "database_url": database_url}, config)
    return DirectStore(settings.data_dir, settings.database)
