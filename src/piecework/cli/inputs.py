"""A command's inputs: the `--text` literals, or else the paths, or else standard input.

It also keeps the account of what reading them met, and tells the user in a few lines however many files there
are: guesses, files that were skipped, and bad records.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

from piecework import corpus
from piecework.cli.output import Output
from piecework.corpus import Batch, Document, Input, Part, ReadOptions, Skipped
from piecework.corpus.account import Account
from piecework.corpus.reader import argument_text
from piecework.lazy import lazy
from piecework.report.table import plural

_NAMED_IN_NOTE = 5
_NOTES = 10


class Inputs:
    """Iterate once for the documents, each held whole.

    A command that reads for itself takes `plan`, `found` or `arguments`, enters what it meets in `account`,
    and ends with `report`.
    """

    def __init__(
        self, out: Output, paths: tuple[str, ...], texts: tuple[str, ...], options: ReadOptions
    ) -> None:
        self.paths = paths
        self.texts = tuple(map(argument_text, texts))
        self.options = options
        self.account = Account()
        self._out = out
        self._prompted = False

    def __iter__(self) -> Iterator[Document]:
        return (corpus.joined(name, blocks) for name, blocks in self.streamed())

    def streamed(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Each document's name and blocks, for a command that need not hold it whole."""
        yield from (("--text", iter([text])) for text in self.texts)
        for part in self.plan(None):
            yield from corpus.documents_of(part, self._read(part))
        self.report()

    def arguments(self, *, takes_text: bool = True) -> tuple[str, ...]:
        """The paths, or else standard input. Someone who would have to type that is told, once."""
        if not (self.paths or self._prompted) and sys.stdin is not None and sys.stdin.isatty():
            self._prompted = True
            self._out.note(
                "reading standard input until Ctrl-D; or name a file" + ", or use --text" * takes_text
            )
        return self.paths or (corpus.STDIN,)

    @lazy
    def found(self) -> tuple[list[Input], list[Skipped]]:
        return ([], []) if self.texts else corpus.find(self.arguments(), self.options)

    def plan(self, part_bytes: int | None = corpus.PART_BYTES) -> list[Part]:
        """The parts of the files. There are none under `--text`."""
        parts = corpus.plan(self.found[0], self.options, part_bytes)
        self.account.take(note for part in parts for note in part.notes)
        return parts

    def report_notes(self) -> None:
        """Print the notes that have come since the last call, one line for all files with the same one."""
        groups = self.account.grouped()
        self.account.notes.clear()
        for (message, field), names in list(groups.items())[:_NOTES]:
            others = f" and {plural(len(names) - 1, 'other file')}" if len(names) > 1 else ""
            remedy = (
                f"; for one field's text, run: {self._out.command_with('--field', field)}" if field else ""
            )
            self._out.note(f"{names[0]}{others}: {message}{remedy}")
        if len(groups) > _NOTES:
            self._out.note(f"{plural(len(groups) - _NOTES, 'more note')}; name fewer files to see them")

    def report(self) -> None:
        """Print the remaining notes, and what was skipped."""
        self.report_notes()
        if skipped := self.found[1]:
            named = ", ".join(f"{item.name} ({item.reason})" for item in skipped[:_NAMED_IN_NOTE])
            more = len(skipped) - _NAMED_IN_NOTE
            rest = f" and {more:,} more, {len(skipped):,} in all; count --json lists them" if more > 0 else ""
            self._out.note(f"skipped {named}{rest}")
        if count := self.account.bad_records:
            examples = self.account.examples
            first = f", starting with these {len(examples)}" * (count > len(examples) > 0)
            self._out.note(f"skipped {plural(count, 'bad record')}{first}")
            for example in examples:
                self._out.note(str(example))

    def skipped_json(self) -> list[dict[str, str]]:
        return [{"name": item.name, "reason": item.reason} for item in self.found[1]]

    def account_json(self) -> dict[str, object]:
        """The keys that end the JSON of a command that reads text. `bad_records` comes with `--skip-bad`."""
        bad = {"bad_records": self.account.bad_records} if self.options.skip_bad else {}
        return {"skipped": self.skipped_json(), **bad}

    def _read(self, part: Part) -> Iterator[Batch]:
        for batch in corpus.read(part):
            self.account.take(batch.notes, batch.bad)
            yield batch
