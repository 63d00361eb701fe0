"""Download and convert models ahead of the first start: `python -m sentinel.models`."""

import argparse
import sys

from pydantic import ValidationError

from sentinel.domain.errors import SentinelError
from sentinel.models.options import ModelOptions
from sentinel.models.store import prepare, sources


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sentinel.models", description=__doc__)
    for name in ("preset", "encoder", "nli", "device"):
        default = ModelOptions.model_fields[name].default
        parser.add_argument(f"--{name}", default=default, help=f"as models.{name} ({default})")
    try:
        options = ModelOptions(**vars(parser.parse_args()))
        if options.preset == "fast":
            print("The preset fast scores without models; there is nothing to do.", file=sys.stderr)
            return
        for folder in prepare(sources(options)):
            print(folder)
    except ValidationError as error:
        parser.error("; ".join(f"--{each['loc'][0]}: {each['msg']}" for each in error.errors()))
    except SentinelError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
