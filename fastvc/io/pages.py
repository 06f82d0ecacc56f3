"""Self-contained HTML pages, which run no script and load nothing."""

import base64
from collections.abc import Iterable
from html import escape

from fastvc.io.atomic import PathLike, replacing

_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #ddd }
"""


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def write_page(
    path: PathLike, title: str, style: str, body: Iterable[str], *, private: bool = False
) -> None:
    """`title` is text, `style` is CSS to add, and `body` is HTML."""
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(title)}</title><style>{_STYLE}{style}</style><h1>{escape(title)}</h1>",
        *body,
        "</html>",
    ]
    with replacing(path, private=private) as scratch:
        scratch.write_text("\n".join(parts), encoding="utf-8", errors="replace")
