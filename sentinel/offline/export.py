"""The work of `sentinel export`."""

import sys
from pathlib import Path

from sentinel.files.output import open_output
from sentinel.review.cases import export


def export_file(
    data_dir: Path,
    database_url: str | None,
    which: export.Selection,
    output: Path | None,
    format: str | None,
) -> None:
    rows = export.read_rows(data_dir, database_url, which)
    with open_output(output) as out:
        if (format or (output and output.suffix.lower()[1:])) == "csv":
            columns = export.RECORD_COLUMNS if which.records else export.CASE_COLUMNS
            count = export.write_csv(rows, out, columns)
        else:
            count = export.write_json_lines(rows, out)
    noun = ("record" if which.records else "case") + ("" if count == 1 else "s")
    print(f"Exported {count} {noun}.", file=sys.stderr)
