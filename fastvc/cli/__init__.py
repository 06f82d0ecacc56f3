"""The `fastvc` command. Each command imports its machinery when it runs, so `--help` is quick."""

import gc
import os
import sys
from typing import Annotated

import typer

import fastvc
from fastvc.cli import convert, demo, evaluate, info, listen, live, pitch, train, tts, verify
from fastvc.cli.messages import show_warnings_plainly, tell
from fastvc.errors import FastvcError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    train.train,
    info.info,
    convert.convert,
    evaluate.evaluate,
    live.live,
    pitch.pitch,
):
    app.command()(command)
app.add_typer(verify.app, name="verify")
app.add_typer(tts.app, name="tts")
app.add_typer(listen.app, name="listen")


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(fastvc.__version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Make one voice sound like another, from a few minutes of each."""


def main() -> None:
    # fastvc brings its own threads. Starting BLAS's would only add to the start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # starting up makes about half that many objects, and no garbage
    show_warnings_plainly()
    try:
        app(prog_name="fastvc")
    except FastvcError as error:
        tell(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the interpreter a last collection
