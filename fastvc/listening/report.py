"""The files of a test's results: one self-contained HTML page, its plot, and CSV tables."""

from html import escape
from pathlib import Path

from fastvc.errors import check_free
from fastvc.io.atomic import PathLike, replacing
from fastvc.io.pages import data_url, write_page
from fastvc.listening.analysis import Results
from fastvc.listening.kinds import KINDS
from fastvc.listening.plots import render_plot
from fastvc.listening.spreadsheet import write_csv
from fastvc.listening.tables import Table, detail_tables, main_tables

REPORT_NAME = "report.html"
_PLOT_NAME = "plot.pdf"
_STYLE = """
p, img { max-width: min(100%, 48rem) }
.table { overflow-x: auto }
table { font-size: .875rem }
th, td { padding: .25rem .5rem; text-align: left }
td { max-width: 22rem; overflow-wrap: break-word }
.number { text-align: right }
summary { margin: .75rem 0; font-weight: bold; cursor: pointer }
"""
_VOTE_STATISTICS = (
    "Shares are of all answers, ties included. Intervals treat each listener's answers as one "
    "cluster. p is from an exact two-sided permutation test that swaps the two systems for each "
    "listener as a whole."
)
_RANK_TEST = (
    "Differences are means over listeners, and p is from an exact two-sided Wilcoxon signed-rank "
    "test on each listener's difference."
)
_STATISTICS = {
    "abx": _VOTE_STATISTICS,
    "preference": _VOTE_STATISTICS,
    "mos": (
        "The MOS is the mean of the listeners' means, with Student's interval over listeners. "
        "Boxes span the quartiles of all ratings, whiskers reach up to 1.5 times that range "
        f"further, and circles lie beyond. {_RANK_TEST}"
    ),
    "transcription": (
        "The word error rate is all errors over all reference words, ignoring case and "
        f"punctuation. Its interval treats each listener's answers as one cluster. {_RANK_TEST}"
    ),
}


def _table(table: Table) -> str:
    def row(tag: str, texts: list[str]) -> str:
        cells = (
            f'<{tag} class="{"number" if column.show else "text"}">{escape(text)}</{tag}>'
            for column, text in zip(table.columns, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = row("th", [column.heading for column in table.columns])
    body = "".join(row("td", texts) for texts in table.formatted())
    return f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'


def _method(results: Results) -> list[str]:
    design = results.design
    condition = "pair" if KINDS[design.kind].is_paired else "system"
    anchors = f", and {design.anchors} of natural speech" if design.anchors else ""
    choices = f" The choices were: {'; '.join(design.choices.values())}." if design.choices else ""
    variants = "; ".join(" = ".join(group) for group in results.variants)
    return [
        f"Listeners were told: “{design.instructions}” They were asked: “{design.question}”"
        + choices,
        f"Each listener was given {design.n_trials} trials in random order: "
        f"{design.per_condition} of each {condition}, from {len(design.sentences)} sentences"
        f"{anchors}. Samples were played at {design.rate} Hz, matched to "
        f"{design.loudness_lufs:.1f} LUFS by ITU-R BS.1770.",
        f"{_STATISTICS[design.kind]} Holm's adjustment covers all the comparisons shown. "
        "Intervals and tests allow for other listeners, but not for other sentences.",
        *([f"These spellings count as equal: {variants}."] if variants else []),
        *design.notes,
    ]


def _body(results: Results, main: list[Table], details: list[Table]) -> list[str]:
    plot_url = data_url("image/svg+xml", render_plot(results, "svg"))
    return [
        f"<p>{escape(results.turnout)}</p>",
        f'<img alt="A plot of the results below" src="{plot_url}">',
        *(f"<h2>{table.title}</h2>{_table(table)}" for table in main),
        "<h2>Method</h2>",
        *(f"<p>{escape(paragraph)}</p>" for paragraph in _method(results)),
        "<h2>Details</h2>",
        *(f"<details><summary>{t.title}</summary>{_table(t)}</details>" for t in details),
    ]


def write_results(results: Results, folder: PathLike, *, overwrite: bool = False) -> None:
    """Write `report.html`, `plot.pdf` and a CSV file for each table.

    If any of them exists, nothing is written without `overwrite`.
    """
    folder, main, details = Path(folder), main_tables(results), detail_tables(results)
    tables = {f"{table.name}.csv": table for table in main + details}
    for name in REPORT_NAME, _PLOT_NAME, *tables:
        check_free(folder / name, overwrite)
    for name, table in tables.items():
        write_csv(table, folder / name)
    with replacing(folder / _PLOT_NAME, private=True) as scratch:
        scratch.write_bytes(render_plot(results, "pdf"))
    title = KINDS[results.design.kind].title
    write_page(folder / REPORT_NAME, title, _STYLE, _body(results, main, details), private=True)
