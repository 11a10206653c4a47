"""Printing. Results go to standard output, progress and notices to standard error, and people's text stays text."""

import codecs
import io
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Self

import click

from memory_pipeline.errors import GateFailed
from memory_pipeline.exports.escaping import json_text, visible

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from memory_pipeline.read.confidence_intervals import Share

_PIPE_WIDTH = 160


def printable(value: object) -> str:
    """Text that a terminal shows and doesn't obey."""
    match value:
        case None:
            return ""
        case datetime():
            return value.strftime("%Y-%m-%d %H:%M")
    return visible(str(value))


def share_in_words(share: "Share") -> str:
    if not share.total:
        return "none rated"
    return f"{share.count} of {share.total} ({share.value:.0%}; 95% interval {share.low:.0%} to {share.high:.0%})"


def to_json(value: Any) -> str:
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    return json_text(value, default=_plain, ensure_ascii=not is_utf8, indent=2)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    return sorted(value) if isinstance(value, set | frozenset) else list(value)


class Output:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._tenths: dict[str, int] = {}

    def __enter__(self) -> Self:
        if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a message's characters
            sys.stdout.reconfigure(errors="backslashreplace")
        return self

    def __exit__(self, *_: object) -> None:
        self._clear_bars()

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)

    def result(self, value: Any, show: Callable[[], None]) -> None:
        """Print `value` as JSON if that was asked for, or else call `show`."""
        self._clear_bars()
        if self.as_json:
            click.echo(to_json(value))
        else:
            show()

    def line(self, text: object = "", style: str | None = None) -> None:
        self._clear_bars()
        self.console.print(printable(text), style=style, soft_wrap=True)

    def marked(self, *parts: tuple[object, str | None]) -> None:
        """One line of several styles."""
        from rich.text import Text

        self._clear_bars()
        self.console.print(Text.assemble(*[(printable(text), style or "") for text, style in parts]), soft_wrap=True)

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "Nothing.") -> None:
        from rich.cells import cell_len
        from rich.table import Table
        from rich.text import Text

        cells = [[printable(cell) for cell in row] for row in rows]
        if not cells:
            self.line(empty)
            return
        table = Table(box=None, header_style="bold", pad_edge=False)
        for index, header in enumerate(headers):
            # Ids and dates are for copying, so only long text wraps.
            table.add_column(header, overflow="fold", no_wrap=max(cell_len(row[index]) for row in cells) <= 20)
        for row in cells:
            table.add_row(*map(Text, row))
        self._clear_bars()
        self.console.print(table)

    def error(self, error: Exception) -> None:
        self._clear_bars()
        if self.as_json:
            offences = {"offences": error.offences} if isinstance(error, GateFailed) else {}
            click.echo(to_json({"error": str(error), **offences}))
        click.echo(f"Error: {printable(error)}", err=True)

    def notice(self, text: str) -> None:
        self._clear_bars()
        click.echo(printable(text), err=True)

    def advance(self, task: str, done: int, total: int | None) -> None:
        if sys.stderr.isatty():
            self._draw_bar(task, done, total)
        elif total and done < total and 10 * done // total > self._tenths.get(task, 0):
            self._tenths[task] = 10 * done // total
            click.echo(f"{printable(task)}: {100 * done // total}%", err=True)

    def _draw_bar(self, task: str, done: int, total: int | None) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if self._bars is None:
            self._bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bars.start()
        if task not in self._tasks:
            self._tasks[task] = self._bars.add_task(escape(printable(task)))
        self._bars.update(self._tasks[task], completed=done, total=total, visible=done != total)

    def _clear_bars(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars, self._tasks = None, {}
