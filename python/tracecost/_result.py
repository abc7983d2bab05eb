"""What a command printed as JSON, for Python, pandas and notebooks."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

_SHOWN_ROWS = 50
_SHOWN_CHARACTERS = 60


class Result(Mapping[str, Any]):
    """A command's JSON object: `result["totals"]`, or `result.totals`.

    `passed` is false if a gate such as `fail_above` failed.
    """

    def __init__(self, document: dict[str, Any], shown: Sequence[str] = (), passed: bool = True):
        self.document = document
        self.passed = passed
        self._shown = shown

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self._table("rows")

    def to_pandas(self, table: str = "rows") -> pandas.DataFrame:
        """The rows, or another list of the result such as `findings`, with every column."""
        import pandas

        return pandas.DataFrame(self._table(table))

    def to_text(self, max_rows: int | None = None) -> str:
        """The main columns, aligned."""
        lines = self._cells(max_rows)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = [
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
            for line in lines
            if line
        ]
        return "\n".join([*aligned, *self._notes(max_rows)])

    def __getitem__(self, key: str) -> Any:
        return self.document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.document)

    def __len__(self) -> int:
        return len(self.document)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["document"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __repr__(self) -> str:
        return self.to_text(_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        head, *body = self._cells(_SHOWN_ROWS)
        table = row("th", head) + "".join(row("td", cells) for cells in body)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self._notes(_SHOWN_ROWS))
        # Notebooks would otherwise typeset what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore"><table>{table}</table>{notes}</div>'

    def _table(self, name: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.document[name]
        return rows

    def _cells(self, max_rows: int | None) -> list[list[str]]:
        rows = self.rows[:max_rows]
        keys = [
            key
            for key in self._shown or (rows[0] if rows else ())
            if any(isinstance(row.get(key), (str, int, float)) for row in rows)
        ]
        return [keys, *([_readable(row.get(key)) for key in keys] for row in rows)]

    def _notes(self, max_rows: int | None) -> list[str]:
        hidden = len(self.rows) - len(self.rows[:max_rows])
        notes = [f"... and {hidden} more rows"] if hidden else []
        notes += [finding["message"] for finding in self.get("findings", ())]
        return [_printable(note) for note in notes + self.get("warnings", [])]


def _readable(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        if abs(value) >= 1e7:
            return f"{value:.3e}"
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    text = _printable(str(value))
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 3] + "..."


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
