"""A command's inputs: the `--text` literals, or else the paths, or else standard input."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from piecework.cli.output import Output
from piecework.corpus.reader import STDIN, Document, Skipped, argument_text, read_documents

_NAMED_IN_NOTE = 5


class Inputs:
    """Iterate once for the documents. At the end, a note says what was skipped."""

    def __init__(self, out: Output, paths: tuple[str, ...], texts: tuple[str, ...]) -> None:
        self.paths = paths
        self._out = out
        self._texts = texts
        self._skipped: list[Skipped] = []

    def __iter__(self) -> Iterator[Document]:
        if self._texts:
            yield from (Document("--text", argument_text(text)) for text in self._texts)
            return
        if not self.paths and sys.stdin is not None and sys.stdin.isatty():
            self._out.note("reading standard input until Ctrl-D; or name a file, or use --text")
        for item in read_documents(self.paths or [STDIN]):
            if isinstance(item, Skipped):
                self._skipped.append(item)
            else:
                yield item
        if self._skipped:
            self._out.note(self._summary())

    def skipped_json(self) -> list[dict[str, str]]:
        return [{"name": item.name, "reason": item.reason} for item in self._skipped]

    def _summary(self) -> str:
        named = ", ".join(f"{item.name} ({item.reason})" for item in self._skipped[:_NAMED_IN_NOTE])
        more = len(self._skipped) - _NAMED_IN_NOTE
        return f"skipped {named}" + (f" and {more:,} more; count --json lists them all" if more > 0 else "")
