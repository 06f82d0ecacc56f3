"""`fastvc listen`."""

import os
import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from fastvc import listening
from fastvc.cli.messages import printable, tell
from fastvc.cli.options import Overwrite, Workers

if TYPE_CHECKING:
    from fastvc.listening.tables import Table

app = Typer(help="Run listening tests in a browser.", no_args_is_help=True, rich_markup_mode=None)

TestFolder = Annotated[str, Argument(metavar="TEST", help="The folder that `create` made.")]


@app.command()
def create(
    kind: Annotated[str, Argument(metavar="KIND", help="abx, preference, mos or transcription.")],
    systems: Annotated[
        list[str],
        Argument(metavar="SYSTEMS", help="A FOLDER or NAME=FOLDER for each; files pair by stem."),
    ],
    output: Annotated[str, Option("--output", "-o", metavar="TEST", help="A new folder.")],
    target: Annotated[
        str | None, Option(metavar="DIR", help="For abx: the target's own readings.")
    ] = None,
    natural: Annotated[
        str | None, Option(metavar="DIR", help="For mos: natural speech, as an anchor.")
    ] = None,
    text: Annotated[
        str | None, Option(metavar="FILE", help="For transcription: lines of stem, tab, sentence.")
    ] = None,
    per_condition: Annotated[
        int | None,
        Option(metavar="N", help="Trials of each system or pair.  [default: about 30 in all]"),
    ] = None,
    anchors: Annotated[
        int | None,
        Option(metavar="N", help="For mos: trials of natural speech.  [default: like a system]"),
    ] = None,
    skip_unpaired: Annotated[
        bool, Option("--skip-unpaired", help="Leave out sentences that some folder lacks.")
    ] = False,
    instructions: Annotated[
        str | None, Option(metavar="TEXT", help="Your own text for the first page.")
    ] = None,
    question: Annotated[str | None, Option(metavar="TEXT", help="Your own question.")] = None,
    labels: Annotated[
        list[str] | None,
        Option("--label", metavar="TEXT", help="Your own label; give one for each choice."),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fix the random order.")] = None,
    workers: Workers = None,
) -> None:
    """Make a test from one folder of audio for each system."""
    design = listening.create(
        kind,
        systems,
        output,
        target=target,
        natural=natural,
        text=text,
        per_condition=per_condition,
        anchors=anchors,
        skip_unpaired=skip_unpaired,
        instructions=instructions,
        question=question,
        labels=labels,
        seed=seed,
        workers=workers,
    )
    for note in design.notes:
        tell(f"note: {note}")
    tell(
        f"Wrote {output}. Systems: {', '.join(design.systems)}. Sentences: "
        f"{len(design.sentences)}. Trials for each listener: {design.n_trials}."
    )
    tell(f"Next: fastvc listen serve {shlex.quote(output)}")


@app.command()
def serve(
    test: TestFolder,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines take the test.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8000,
) -> None:
    """Serve a test to listeners, until Ctrl-C."""
    listening.serve(
        test, host=host, port=port, on_ready=lambda url: tell(f"Serving at {url} until Ctrl-C.")
    )


def _print_table(table: "Table") -> None:
    rows = [[column.heading for column in table.columns]]
    rows += [list(map(printable, row)) for row in table.formatted()]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    print()
    for row in rows:
        cells = zip(row, widths, table.columns, strict=True)
        print("  ".join(text.rjust(n) if c.show else text.ljust(n) for text, n, c in cells))


@app.command()
def results(
    test: TestFolder,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="DIR", help="For the files.  [default: TEST/results]"),
    ] = None,
    variants: Annotated[
        str | None, Option(metavar="FILE", help="Equal spellings, in lines such as: grey, gray")
    ] = None,
    exclude: Annotated[
        list[int] | None, Option(metavar="N", help="Leave out this listener; may be repeated.")
    ] = None,
    finished_only: Annotated[
        bool, Option("--finished-only", help="Leave out listeners who did not finish.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Print the results, and write CSV files, a plot and an HTML report."""
    from fastvc.listening.report import REPORT_NAME
    from fastvc.listening.tables import main_tables

    found = listening.results(
        test, variants=variants, exclude=exclude or (), finished_only=finished_only
    )
    print(found.turnout)
    for table in main_tables(found):
        _print_table(table)
    folder = output or os.path.join(test, "results")
    listening.write_results(found, folder, overwrite=overwrite)
    tell(f"Wrote {os.path.join(folder, REPORT_NAME)}, with the plot and CSV files beside it.")
