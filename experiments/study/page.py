"""Putting figures beside the results page, and tables into it."""

import re
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from nconf_jax import files

NAME = "results.md"

Table = list[dict[str, str]]  # rows, each a mapping from column headings to cells
Exhibits = Mapping[str, Figure | Table]  # a figure goes by its file's name, a table by its marker's

_TABLE = r"(<!-- table: {} -->\n).*?(<!-- end -->)"


def publish(exhibits: Exhibits, docs: Path) -> None:
    text = (docs / NAME).read_text(encoding="utf-8")
    for name, exhibit in exhibits.items():
        if isinstance(exhibit, Figure):
            with files.writing(docs / "figures" / name, overwrite=True) as scratch:
                exhibit.savefig(scratch, dpi=110)
        elif found := re.search(_TABLE.format(name), text, re.DOTALL):
            text = text[: found.end(1)] + _markdown(exhibit) + text[found.start(2) :]
        else:
            raise ValueError(f"{docs / NAME} has no <!-- table: {name} --> followed by <!-- end -->")
    _write(text, docs)


def copy_without_tables(source: Path, docs: Path) -> None:
    _write(re.sub(_TABLE.format(r"\w+"), r"\1\2", (source / NAME).read_text(encoding="utf-8"), flags=re.DOTALL), docs)


def _markdown(table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table for column in row))
    rule = ["---"] + ["--:"] * (len(columns) - 1)
    lines = [columns, rule, *([row.get(column, "") for column in columns] for row in table)]
    return "\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines) + "\n"


def _write(text: str, docs: Path) -> None:
    with files.writing(docs / NAME, overwrite=True) as scratch:
        scratch.write_text(text, encoding="utf-8")
