"""`fastvc tts`."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, Typer

import fastvc
from fastvc.cli.messages import announce_compiling, printable, tell
from fastvc.cli.options import (
    AsJson,
    ModelOutput,
    Overwrite,
    Plot,
    Semitones,
    Workers,
    check_model_output,
    save_plot,
)
from fastvc.errors import check_choice, check_free, naming

if TYPE_CHECKING:
    from fastvc.synthesis.voice import Voice

app = Typer(no_args_is_help=True, help="Build a text-to-speech voice, and speak with it.")
VoiceFile = Annotated[
    str, Argument(metavar="VOICE", help="A file from `tts train` or `tts adapt`.")
]
Speech = Annotated[list[str], Argument(help="Transcribed recordings: folders or files.")]
Lexicon = Annotated[
    str | None,
    Option(metavar="FILE", help="Your own pronunciations, in place of any in the voice."),
]
Speaker = Annotated[
    str | None, Option(metavar="NAME", help="The one to sound like, if the corpus has several.")
]


def _open(path: str, lexicon: str | None) -> "Voice":
    voice = fastvc.load(path, fastvc.Voice)
    return voice if lexicon is None else voice.with_lexicon(lexicon)


@app.command()
def train(
    corpora: Annotated[list[str], Argument(help="Folders of transcribed recordings.")],
    output: ModelOutput,
    preset: Annotated[str, Option(metavar="NAME", help="forest or paper.")] = "forest",
    lexicon: Lexicon = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Learn one speaker's voice, or the average voice of several."""
    check_model_output(output, "voice", overwrite)
    announce_compiling()
    fastvc.train_voice(corpora, preset=preset, lexicon=lexicon, workers=workers).save(output)
    tell(f"Wrote {output}.")


@app.command()
def adapt(
    voice: VoiceFile,
    recordings: Speech,
    output: ModelOutput,
    method: Annotated[
        str, Option(metavar="NAME", help="csmaplr+map, csmaplr, mllr+map, mllr or map.")
    ] = "csmaplr+map",
    speaker: Speaker = None,
    lexicon: Lexicon = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Make a new voice that sounds like the speaker of a minute or more of speech."""
    if os.path.realpath(output) == os.path.realpath(voice):
        raise fastvc.InputError(f"{output} is the voice to start from; name another file")
    check_model_output(output, "voice", overwrite)
    announce_compiling()
    start = _open(voice, lexicon)
    start.adapt(recordings, method=method, speaker=speaker, workers=workers).save(output)
    tell(f"Wrote {output}.")


def _standard_input() -> str:
    """As UTF-8 whatever the locale, like every text file."""
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise fastvc.InputError("the standard input is not UTF-8 text") from None


def _texts(text: str | None, file: str | None, output: str) -> dict[str, str]:
    """What to say, by the file that it goes to."""
    from fastvc.io.text_files import read_text
    from fastvc.io.transcript_files import read_sentences

    if text is not None:
        return {output: _standard_input() if text == "-" else text}
    assert file is not None
    if not file.lower().endswith(".tsv"):
        return {output: read_text(file)}
    return {
        os.path.join(output, f"{stem}.wav"): line for stem, line in read_sentences(file).items()
    }


@app.command()
def say(
    voice: VoiceFile,
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="An audio file; for a .tsv, a folder.")
    ],
    text: Annotated[str | None, Argument(help="What to say; - reads standard input.")] = None,
    file: Annotated[
        str | None,
        Option(metavar="PATH", help="A text, or a .tsv of names and sentences, one file for each."),
    ] = None,
    speed: Annotated[float, Option(help="From 0.25 to 4.")] = 1.0,
    semitones: Semitones = 0.0,
    lexicon: Lexicon = None,
    filter: Annotated[str, Option(metavar="NAME", help="fft or mlsa.")] = "fft",
    overwrite: Overwrite = False,
) -> None:
    """Speak text. A long one is written sentence by sentence."""
    from fastvc.io.atomic import replacing
    from fastvc.io.writing import choose_encoding, write_channels

    if (text is None) == (file is None):
        raise BadParameter("give TEXT or --file")
    announce_compiling()
    speaker, jobs = _open(voice, lexicon), {}
    for path, words in _texts(text, file, output).items():  # all is checked before any is written
        check_free(path, overwrite)
        with naming(path):
            sentences = speaker.say_sentences(
                words, speed=speed, semitones=semitones, filter=filter
            )
            jobs[path] = sentences, choose_encoding(os.path.splitext(path)[1])
    for path, (sentences, encoding) in jobs.items():
        with replacing(path) as scratch:
            write_channels(scratch, [sentences], speaker.rate, encoding)
    tell(f"Wrote {output}.")


def _alignment_paths(recordings: list[str], output: str, suffix: str) -> dict[tuple[str, str], str]:
    """Each recording's file, by its label and stem. Several speakers get a folder each."""
    from fastvc.io.transcripts import read_corpus

    utterances = read_corpus(recordings, "corpus").utterances
    has_speakers = len({one.speaker for one in utterances}) > 1
    sources: dict[str, tuple[str, str]] = {}
    for recording, _, speaker in utterances:
        folder = os.path.basename(speaker).strip(".") if has_speakers else ""
        path = os.path.join(output, folder, os.path.basename(recording.stem) + suffix)
        if path in sources:
            raise fastvc.InputError(f"two recordings would both be written to {path}")
        sources[path] = recording.label, recording.stem
    return {source: path for path, source in sources.items()}


@app.command()
def align(
    voice: VoiceFile,
    recordings: Speech,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to fill.")],
    format: Annotated[str, Option(metavar="NAME", help="textgrid or hts.")] = "textgrid",
    lexicon: Lexicon = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Write the times of the words and phones, as Praat's TextGrids or HTS labels."""
    is_hts = check_choice("format", format.lower(), ("textgrid", "hts")) == "hts"
    paths = _alignment_paths(recordings, output, ".lab" if is_hts else ".TextGrid")
    for path in paths.values():
        check_free(path, overwrite)
    announce_compiling()
    alignments = _open(voice, lexicon).align(recordings, workers=workers)
    for one in alignments:
        write = one.write_hts_labels if is_hts else one.write_textgrid
        write(paths[one.label, one.stem])
    tell(f"Wrote {len(alignments)} alignment{'s' * (len(alignments) != 1)} to {output}.")


@app.command()
def select(
    candidates: Annotated[
        list[str], Argument(help="A folder for each speaker, or one folder of speakers.")
    ],
    target: Annotated[str, Option(metavar="DIR", help="The recordings of the voice to build.")],
    pairs: Annotated[bool, Option("--pairs", help="Also try every two speakers.")] = False,
    quick: Annotated[
        bool, Option("--quick", help="Estimate, without transcripts and without building voices.")
    ] = False,
    speaker: Speaker = None,
    lexicon: Lexicon = None,
    plot: Plot = None,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Rank training speakers by how close they are to a target."""
    if quick and (pairs or speaker or lexicon):
        raise BadParameter("--quick takes no --pairs, --speaker or --lexicon")
    if plot is not None:
        check_free(plot, overwrite)
    announce_compiling()
    if quick:
        ranking = fastvc.screen_speakers(candidates, target, workers=workers)
    else:
        ranking = fastvc.rank_speakers(
            candidates, target, pairs=pairs, speaker=speaker, lexicon=lexicon, workers=workers
        )
    if as_json:
        rows = [candidate._asdict() for candidate in ranking]
        print(json.dumps({"candidates": rows, "recommended": ranking.recommended}))
    else:
        width = max(len(printable(name)) for name in ["Speaker", *(one.name for one in ranking)])
        print(f"{'Speaker':{width}}  Sex  MCD (dB)  F0 RMSE (cents)")
        for one in ranking:
            numbers = f"{one.mcd_db:8.2f}  {one.f0_rmse_cents:15.0f}"
            print(f"{printable(one.name):{width}}  {one.sexes:3}  {numbers}")
        print(printable(f"Recommended: {' and '.join(ranking.recommended)}"))
    if plot is not None:
        from fastvc.evaluation.ranking_plot import ranking_figure

        save_plot(ranking_figure(ranking), plot)
