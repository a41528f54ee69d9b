"""The `resident` command."""

import sys
from typing import Annotated

import typer

from siftwell.text.safe import one_line

commands = typer.Typer()


@commands.command()
def resident(stop: Annotated[bool, typer.Option("--stop", help="End it, and free its memory.")] = False) -> None:
    """Show the process that keeps models and indexes loaded between commands."""
    if sys.platform == "linux":
        from siftwell.cli.resident.client import request

        if not (answered := request({"want": "stop" if stop else "status"})):
            print("No resident process is running.")
            return
        connection, answer = answered
        connection.close()
        print(f"The resident process {answer['process']} is {'ending' if stop else 'running'}.")
        for folder in answer.get("embedding", ()):
            print(f"Embedding {one_line(folder)}")
    else:
        print("The resident process runs only on Linux.")
