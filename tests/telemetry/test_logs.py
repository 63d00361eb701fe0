"""What may reach the log, in a process of its own, since logging is set up once."""

import json
import subprocess
import sys

PROGRAM = """
import logging, structlog
from sentinel.telemetry.logs import json_logs

secret = "private".upper()
with json_logs("info"):
    try:
        raise ValueError(secret)
    except ValueError:
        structlog.get_logger().exception("check_crashed")
        logging.getLogger("library").exception("cannot send %s", secret)
    logging.getLogger("library").warning(f"bad header\\n{secret}")
    logging.getLogger("library").warning(f"task failed({secret})")
"""


def test_no_exception_and_no_library_can_quote_a_prompt():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True)
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert [(line["event"], line.get("message"), line.get("exception")) for line in lines] == [
        ("check_crashed", None, "ValueError"),
        ("library_message", "cannot send %s", "ValueError"),
        ("library_message", "bad header", None),
        ("library_message", "task failed", None),
    ]
    assert b"PRIVATE" not in done.stderr
