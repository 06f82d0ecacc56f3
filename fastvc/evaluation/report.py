"""One self-contained HTML page of scores, pictures and players."""

import io
from html import escape

import soundfile

from fastvc.arrays import Float32
from fastvc.evaluation.plots import sentence_figure
from fastvc.evaluation.scoring import Evaluation, Sentence
from fastvc.io.atomic import PathLike
from fastvc.io.pages import data_url, write_page
from fastvc.metrics import Scores

MAX_SHOWN = 10  # sentences with pictures and players; the table has them all
MAX_SHOWN_S = 20
_STYLE = """
th, td { padding: .25rem .8rem; text-align: right }
th:first-child { text-align: left; overflow-wrap: anywhere }
tbody th { font-weight: normal }
tbody tr:first-child > * { font-weight: bold }
img, audio { width: 100% }
.players { display: flex; flex-wrap: wrap; gap: 1rem }
figure { flex: 1 1 14rem; margin: 0 }
"""


def _player(role: str, audio: Float32, rate: int) -> str:
    data = io.BytesIO()
    soundfile.write(data, audio.clip(-1, 1), rate, "PCM_16", format="WAV")
    player = f'<audio controls src="{data_url("audio/wav", data.getvalue())}"></audio>'
    return f"<figure><figcaption>{role.capitalize()}</figcaption>{player}</figure>"


def _section(sentence: Sentence) -> str:
    recordings = {"source": sentence.source, "output": sentence.output, "target": sentence.target}
    loaded = {role: recording.load() for role, recording in recordings.items() if recording}
    sounds = {role: (audio[: MAX_SHOWN_S * rate], rate) for role, (audio, rate) in loaded.items()}
    picture = io.BytesIO()
    sentence_figure(sounds).savefig(picture, format="png", dpi=100)
    picture_url = data_url("image/png", picture.getvalue())
    players = "".join(_player(role, *sound) for role, sound in sounds.items())
    return (
        f'<h2>{escape(sentence.output.stem)}</h2><div class="players">{players}</div>'
        f'<img alt="Spectrograms and pitch contours" src="{picture_url}">'
    )


def _row(name: str, scores: Scores) -> str:
    cells = "".join(f"<td>{text}</td>" for text in scores.formatted().values())
    return f"<tr><th>{escape(name)}</th>{cells}</tr>"


def write_report(evaluation: Evaluation, path: PathLike) -> None:
    rows = [_row("Mean", evaluation.mean), *(_row(*item) for item in evaluation.scores.items())]
    headings = "".join(f"<th>{heading}</th>" for heading in ("File", *evaluation.mean.formatted()))
    body = [
        "<p>A higher correlation is better; for the other measures, lower is better.</p>",
        f"<table><thead><tr>{headings}</tr></thead><tbody>{''.join(rows)}</tbody></table>",
        *map(_section, evaluation.sentences[:MAX_SHOWN]),
    ]
    write_page(path, "Output against target", _STYLE, body)
