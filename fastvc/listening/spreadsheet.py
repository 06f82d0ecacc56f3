"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import re

from fastvc.io.atomic import PathLike, replacing
from fastvc.listening.tables import TYPED, Column, Table, is_missing

# Where lists are separated by semicolons, a spreadsheet starts a new cell after each one.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def _cell(column: Column, value: object) -> object:
    if not isinstance(value, str):
        return "" if is_missing(value) else value
    text = _FORMULA_START.sub("'", value)
    could_be_number = column == TYPED and re.match(r"[^\w']*\d", text)
    return f"'{text}" if could_be_number else text


def write_csv(table: Table, path: PathLike) -> None:
    # Excel needs the byte-order mark to read UTF-8.
    with (
        replacing(path, private=True) as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(column.key for column in table.columns)
        writer.writerows(map(_cell, table.columns, row) for row in table.rows)
