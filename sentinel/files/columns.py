"""One name for a column, however its heading was typed."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

_NAMED = 12


@lru_cache(1024)
def column_name(heading: str) -> str:
    heading = unicodedata.normalize("NFC", heading)
    return re.sub(r"[\s-]+", "_", heading.strip().strip('"').strip().casefold())


def lacking(found: Iterable[str], wanted: Collection[str]) -> str:
    """What to say of columns among which none is wanted."""

    def listed(names: Iterable[str]) -> str:
        shown = [f"`{repr(name[:40])[1:-1]}`" for name in names if name]
        return ", ".join(shown[:_NAMED]) + ", ..." * (len(shown) > _NAMED)

    needed = "a column named" if len(wanted) == 1 else "one of the columns"
    return f"needs {needed} {listed(wanted)}, but has {listed(found) or 'none'}"
