"""Setting values that people write in more than one way."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, TypeAdapter, ValidationError

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def split_commas(value: Any) -> Any:
    """A flag or a variable gives a list as `a,b`."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else _listed(value)


def http_url(url: str) -> str:
    """The error does not quote the URL, which may be a credential, as Slack's is."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or any(character.isspace() for character in url):
        raise ValueError("should be an http:// or https:// URL")
    return url


def _upstream_url(url: str) -> str:
    if "@" in urlsplit(url).netloc:
        raise ValueError("should hold no user name or password; use `api_key`")
    return url


def _header_safe(key: SecretStr) -> SecretStr:
    # A key read from a file or a Kubernetes Secret often ends in a line break.
    value = key.get_secret_value().strip()
    if not value or not (value.isascii() and value.isprintable()):
        raise ValueError("should be printable ASCII, and not empty")
    return SecretStr(value)


def _file_name(value: Any) -> Any:
    if not isinstance(value, str | Path) or not str(value).strip() or "\0" in str(value):
        raise ValueError("should be the name of a file")
    return os.path.expanduser(value)  # noqa: PTH111 (`Path`'s own raises for an unknown user)


def _switch_or_file(value: Any) -> bool | Path:
    with suppress(ValidationError):
        return TypeAdapter(bool).validate_python(value)
    try:
        return Path(_file_name(value))
    except ValueError:
        raise ValueError("should be true, false or the name of a file") from None


OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Several = Annotated[tuple[T, ...], BeforeValidator(split_commas)]
Names = Several[str]
FileName = Annotated[Path, BeforeValidator(_file_name)]
SwitchOrFile = Annotated[bool | Path, BeforeValidator(_switch_or_file)]
HttpUrl = Annotated[str, AfterValidator(http_url)]
UpstreamUrl = Annotated[HttpUrl, AfterValidator(_upstream_url)]
ApiKey = Annotated[SecretStr, AfterValidator(_header_safe)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Scalar = bool | int | float | str | None
