"""Serve a model folder on loopback: `python -m sentinel.demo.server FOLDER --port N`."""

import argparse
import sys
from pathlib import Path

from aiohttp import web

from sentinel.demo.server.api import make_app
from sentinel.demo.server.model import ChatModel
from sentinel.domain.errors import SentinelError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--name", help="the model's name in the API; the folder's by default")
    parser.add_argument("--batch", type=int, default=16, help="the most choices in one pass")
    options = parser.parse_args()
    try:
        model = ChatModel(options.folder)
    except SentinelError as error:
        sys.exit(str(error))
    web.run_app(
        make_app(model, options.name or options.folder.name, options.batch),
        host="127.0.0.1",
        port=options.port,
        handler_cancellation=True,
        shutdown_timeout=1,
        print=None,
    )


if __name__ == "__main__":
    main()
