"""`fastvc info`."""

from typing import Annotated

from typer import Argument

from fastvc.cli.messages import printable


def info(model: Annotated[str, Argument(help="A converter, a verifier or a voice.")]) -> None:
    """Show what a model holds and what it was trained on."""
    from fastvc.describing import describe

    facts = describe(model)
    width = max(map(len, facts))
    for name, text in facts.items():
        print(f"{name:{width}}  {printable(text)}")
