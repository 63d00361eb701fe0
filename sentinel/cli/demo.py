"""`sentinel demo`."""

from pathlib import Path
from typing import Annotated

import typer

from sentinel.startup import LIBRARIES, waiting_for


def demo(
    once: Annotated[bool, typer.Option("--once", help="Exit after the table.")] = False,
    model: Annotated[
        str, typer.Option(help="A chat model: its name on huggingface.co, or a folder.")
    ] = "HuggingFaceTB/SmolLM2-360M-Instruct",
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The proxy's port.", show_default="8080 if free"),
    ] = None,
    admin_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The console's port.", show_default="8081 if free"),
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(help="Where to keep cases and logs.", show_default="a temporary folder"),
    ] = None,
) -> None:
    """Run a small local model behind Sentinel, and see which of its answers hold up."""
    with waiting_for(LIBRARIES):
        from sentinel.demo.run import run

    run(model=model, once=once, port=port, admin_port=admin_port, data_dir=data_dir)
