"""One name for a column, however its heading was typed."""

import re
import unicodedata


def column_name(heading: str) -> str:
    heading = unicodedata.normalize("NFC", heading)
    return re.sub(r"[\s-]+", "_", heading.strip().strip('"').strip().casefold())
