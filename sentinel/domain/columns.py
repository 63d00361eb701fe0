"""One name for a column, however its heading was typed."""

import re


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().strip('"').strip().casefold())
