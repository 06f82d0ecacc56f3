"""`fastvc evaluate`."""

import json
import math
from typing import Annotated

from typer import Argument, BadParameter, Option

import fastvc
from fastvc.cli.messages import announce_compiling, tell
from fastvc.cli.options import AsJson, FalseAcceptRate, Overwrite, Workers
from fastvc.errors import check_free


def _enrolled(verifier: "fastvc.Verifier", role: str, name: str | None, folder: str | None) -> str:
    """The given name, or else one under which the folder is now enrolled, in memory only."""
    if name is None and folder is not None:
        verifier.enroll(name := f"the {role}", folder, replace=True)
    return verifier.check_enrolled(str(name))


def _numbers(scores: "fastvc.metrics.Scores") -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in scores._asdict().items()}


def evaluate(
    output: Annotated[str, Argument(help="The converted recordings.")],
    target: Annotated[
        str | None, Option(metavar="DIR", help="The target's readings, under the same file names.")
    ] = None,
    source: Annotated[
        str | None, Option(metavar="DIR", help="The recordings before conversion.")
    ] = None,
    verifier: Annotated[
        str | None,
        Option(metavar="FILE", help="Count how often this verifier takes the output for each."),
    ] = None,
    target_speaker: Annotated[
        str | None, Option(metavar="NAME", help="An enrolled name.  [default: enroll --target]")
    ] = None,
    source_speaker: Annotated[
        str | None, Option(metavar="NAME", help="An enrolled name.  [default: enroll --source]")
    ] = None,
    false_accept_rate: FalseAcceptRate = 0.01,
    as_json: AsJson = False,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Write a page with plots and players.")
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Score converted speech against the target's own."""
    if report is not None:
        if not report.lower().endswith((".html", ".htm")):
            raise BadParameter("the name must end in .html", param_hint="--report")
        check_free(report, overwrite)
    if verifier is None and (target_speaker or source_speaker):
        raise BadParameter("a speaker's name needs --verifier")
    if target is None and (target_speaker is None or report is not None):
        raise BadParameter("give --target; only --verifier with --target-speaker works without")
    announce_compiling()
    accepted = {}
    if verifier is not None:
        judge = fastvc.load(verifier, fastvc.Verifier)
        roles = {"target": (target_speaker, target), "source": (source_speaker, source)}
        names = {
            role: _enrolled(judge, role, *given) for role, given in roles.items() if any(given)
        }
        shares = fastvc.acceptance(
            judge, output, [*names.values()], false_accept_rate=false_accept_rate, workers=workers
        )
        accepted = {role: shares[name] for role, name in names.items()}
    shown = {f"Taken as {role}": f"{share:.0%}" for role, share in accepted.items()}
    fields: dict[str, object] = {f"accepted_as_{role}": share for role, share in accepted.items()}
    if target is not None:
        evaluation = fastvc.evaluate(output, target, source=source, workers=workers)
        by_file = {stem: _numbers(scores) for stem, scores in evaluation.scores.items()}
        shown = {"Files": str(len(by_file)), **evaluation.mean.formatted(), **shown}
        fields = {"files": len(by_file), **_numbers(evaluation.mean), **fields, "by_file": by_file}
    lines = (f"{heading:16} {text}" for heading, text in shown.items())
    print(json.dumps(fields) if as_json else "\n".join(lines))
    if report is not None:
        from fastvc.evaluation.report import write_report

        write_report(evaluation, report)
        tell(f"Wrote {report}.")
