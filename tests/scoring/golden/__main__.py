"""Write the golden scores of a new version of the scorer: python -m tests.scoring.golden"""

import sys

from sentinel.scoring import VERSION
from tests.scoring.golden.runs import path_of, write

if (path := path_of(VERSION)).exists():
    sys.exit(f"{path} is kept for ever. If results changed, raise sentinel.scoring.VERSION first.")
write(path)
print(f"wrote {path}")
