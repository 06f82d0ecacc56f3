"""`fastvc verify`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option, Typer

import fastvc
from fastvc.cli.messages import announce_compiling, printable, tell
from fastvc.cli.options import (
    AsJson,
    FalseAcceptRate,
    ModelOutput,
    Overwrite,
    Plot,
    Workers,
    check_model_output,
    save_plot,
)
from fastvc.errors import check_free

if TYPE_CHECKING:
    from fastvc.verification.verifier import Verifier

app = Typer(no_args_is_help=True, help="Tell whether speech is an enrolled speaker's.")
Model = Annotated[str, Argument(metavar="VERIFIER", help="A file from `fastvc verify train`.")]


def _open(path: str) -> "Verifier":
    announce_compiling()
    return fastvc.load(path, fastvc.Verifier)


@contextmanager
def _changing(path: str) -> Iterator["Verifier"]:
    verifier = _open(path)
    yield verifier
    verifier.save(path)
    count = len(_open(path).speakers)  # with any that others have enrolled meanwhile
    tell(f"{path} has {count} speaker{'s' * (count != 1)}.")


@app.command()
def train(
    background: Annotated[
        str, Argument(help="Speech of many people who will not be enrolled: a folder or a list.")
    ],
    output: ModelOutput,
    preset: Annotated[str, Option(metavar="NAME", help="robust or paper.")] = "robust",
    normalize: Annotated[
        str | None,
        Option(metavar="NAME", help="none, cmn, mvn, gaussian, uniform, beta or laplacian."),
    ] = None,
    n_mixtures: Annotated[int | None, Option(metavar="N", help="[default: 512]")] = None,
    telephone: Annotated[
        bool, Option("--telephone", help="Use only 300 to 3,400 Hz, to take audio of any band.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file, with the speakers enrolled in it.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Learn what voices in general sound like."""
    check_model_output(output, "verifier", overwrite)
    announce_compiling()
    fastvc.train_verifier(
        background,
        preset=preset,
        normalize=normalize,
        n_mixtures=n_mixtures,
        telephone=telephone or None,
        workers=workers,
    ).save(output)
    tell(f"Wrote {output}.")


@app.command()
def enroll(
    model: Model,
    name: Annotated[str | None, Argument(help="The speaker's name.")] = None,
    recordings: Annotated[
        list[str] | None, Argument(help="A minute or so of speech: files, folders or lists.")
    ] = None,
    folders: Annotated[
        str | None, Option(metavar="DIR", help="Enroll each subfolder, or each name in utt2spk.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Allow a name that is taken.")] = False,
    workers: Workers = None,
) -> None:
    """Add speakers to a verifier, or replace them."""
    if (folders is None) == (name is None) or (name is not None and not recordings):
        raise BadParameter("give NAME and RECORDINGS, or --folders")
    with _changing(model) as verifier:
        if folders is not None:
            verifier.enroll_folders(folders, replace=replace, workers=workers)
        elif name is not None and recordings:
            verifier.enroll(name, recordings, replace=replace)


@app.command()
def remove(model: Model, names: Annotated[list[str], Argument(help="Enrolled speakers.")]) -> None:
    """Take speakers out of a verifier."""
    with _changing(model) as verifier:
        for name in names:
            verifier.remove(name)


@app.command("list")
def list_enrolled(model: Model) -> None:
    """Print the enrolled speakers' names."""
    for name in _open(model).speakers:
        print(printable(name))


@app.command()
def score(
    model: Model,
    recordings: Annotated[list[str], Argument(help="Files, folders or lists.")],
    speaker: Annotated[
        str | None, Option(metavar="NAME", help="The claim.  [default: the likeliest speaker]")
    ] = None,
    false_accept_rate: FalseAcceptRate = 0.01,
    as_json: AsJson = False,
) -> None:
    """Accept or reject each recording. The exit status is 0 only if all are accepted."""
    from fastvc.io.recordings import list_recordings

    verifier, are_accepted = _open(model), True
    if speaker is not None:
        verifier.check_enrolled(speaker)
    elif not verifier.speakers:
        raise fastvc.InputError(f"{model} has no speakers; enroll one first")
    for recording in list_recordings(recordings, "recordings"):
        try:
            scores = verifier.score_recording(recording)
        except fastvc.InputError as error:
            tell(f"error: {error}")
            are_accepted = False
            continue
        decision = verifier.decide(scores, speaker, false_accept_rate)
        are_accepted &= decision.accepted
        if as_json:
            print(json.dumps({"file": recording.label, **decision._asdict(), "scores": scores}))
        else:
            verdict = "accepted" if decision.accepted else "rejected"
            numbers = f"score {decision.score:.2f}, threshold {decision.threshold:.2f}"
            print(printable(f"{recording.label}: {verdict} as {decision.speaker} ({numbers})"))
    if not are_accepted:
        raise Exit(1)


@app.command()
def evaluate(
    model: Model,
    test: Annotated[str, Argument(help="A folder of speakers' folders, or a Kaldi data folder.")],
    trials: Annotated[
        str | None, Option(metavar="FILE", help="Kaldi trials.  [default: every pair]")
    ] = None,
    enroll: Annotated[
        str | None, Option(metavar="DIR", help="Enroll these speakers first, without saving.")
    ] = None,
    noise: Annotated[str | None, Option(metavar="FILE", help="Add this to every clip.")] = None,
    snr_db: Annotated[
        float | None, Option("--snr-db", "--snr", help="The clip's power over the noise's.")
    ] = None,
    false_accept_rate: FalseAcceptRate = 0.01,
    plot: Plot = None,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Measure the equal error rate and the detection cost."""
    if plot is not None:
        check_free(plot, overwrite)
    verifier = _open(model)
    if enroll is not None:
        verifier.enroll_folders(enroll, replace=True, workers=workers)
    results = fastvc.evaluate_verifier(
        verifier,
        test,
        trials=trials,
        noise=noise,
        snr_db=snr_db,
        false_accept_rate=false_accept_rate,
        workers=workers,
    )
    for refusal in results.refusals:
        tell(f"refused, and counted as rejected: {refusal}")
    found, targets = results.detection, int(results.is_target.sum())
    counts = {"target_trials": targets, "impostor_trials": len(results.trials) - targets}
    rates = {"false_accepts": results.false_accepts, "false_rejects": results.false_rejects}
    if as_json:
        print(json.dumps({**counts, "refused": len(results.refusals), **found._asdict(), **rates}))
    else:
        interval = "(95% interval {:{form}} to {:{form}})".format
        print("Trials     {:,} target, {:,} impostor".format(*counts.values()))
        print(f"EER        {found.eer:.2%}", interval(*found.eer_interval, form=".2%"))
        print(f"minDCF     {found.min_dcf:.3f}", interval(*found.min_dcf_interval, form=".3f"))
        print("Threshold  {:.2%} false accepts, {:.2%} false rejects".format(*rates.values()))
    if plot is not None:
        from fastvc.evaluation.trial_plots import trials_figure

        save_plot(trials_figure(results), plot)
