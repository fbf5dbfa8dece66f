"""Tables of text, for a terminal and for a notebook. The first column names each row."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from secondagent.support.wording import tags


class Section(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    caption: str = ""


def html_table(headings: Sequence[str], rows: Sequence[Sequence[str]], title: str = "") -> str:
    caption = tags("caption", [title] if title else [])
    body = "".join(f"<tr>{tags('td', row)}</tr>" for row in rows)
    head = f"<thead><tr>{tags('th', headings)}</tr></thead>"
    return f"<table>{caption}{head}<tbody>{body}</tbody></table>"


def sections_html(sections: Iterable[Section]) -> str:
    return "".join(
        html_table(headings, rows, title) + tags("p", [caption] if caption else [])
        for title, headings, rows, caption in sections
    )


class Terminal:
    """Prints text as text: no markup, and an escape for what the terminal cannot show."""

    def __init__(self) -> None:
        from rich.console import Console  # 30 ms, which a report in JSON need not wait for

        self.console = Console(markup=False, emoji=False, highlight=False)

    def _writable(self, text: str) -> str:
        encoding = self.console.encoding
        return text.encode(encoding, "backslashreplace").decode(encoding)

    def say(self, text: str, style: str | None = None) -> None:
        self.console.print(self._writable(text), style=style)

    def table(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], left: Collection[str] = ()
    ) -> None:
        """Columns hold figures, set to the right, unless `left` names them."""
        from rich.table import Table

        table = Table(box=None, pad_edge=False, padding=(0, 1), collapse_padding=True)
        for place, (heading, *cells) in enumerate(zip(headings, *rows, strict=True)):
            if not place or heading in left:
                table.add_column(heading, overflow="fold")
            else:
                # When room is short, names and words give way and numbers stay whole.
                whole = " " not in "".join(cells)
                table.add_column(heading, justify="right", overflow="fold", no_wrap=whole)
        for row in rows:
            table.add_row(*map(self._writable, row))
        self.console.print(table)
