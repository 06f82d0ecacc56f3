"""`fastvc demo`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from fastvc.cli.messages import announce_compiling
from fastvc.cli.options import Overwrite


def demo(
    output: Annotated[
        str, Option("--output", "-o", metavar="DIR", help="Where to write.")
    ] = "fastvc-demo",
    overwrite: Overwrite = False,
) -> None:
    """Train on two synthetic voices, and convert a sentence."""
    from fastvc.demo.run import FILES, run_demo

    announce_compiling()
    folder = Path(os.path.expanduser(output)).resolve()
    speed = run_demo(folder, overwrite)
    print(f"Trained on two synthetic voices; converted a sentence at {speed:.0f} times real time.")
    print(f"In {folder}:")
    for name, description in FILES.items():
        print(f"  {name:14}{description}")
