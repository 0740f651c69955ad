"""What reading met besides documents, gathered from batches and from other processes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from piecework.corpus.model import BadRecord, Note

EXAMPLES = 5


@dataclass(slots=True)
class Account:
    notes: dict[Note, None] = field(default_factory=dict)
    """In order, and each once."""
    examples: list[BadRecord] = field(default_factory=list)
    """The first few bad records."""
    bad_records: int = 0

    def take(self, notes: Iterable[Note] = (), bad: Sequence[BadRecord] = ()) -> None:
        self.notes |= dict.fromkeys(notes)
        self.examples += bad[: EXAMPLES - len(self.examples)]
        self.bad_records += len(bad)

    def merge(self, other: "Account") -> None:
        self.take(other.notes, other.examples)
        self.bad_records += other.bad_records - len(other.examples)


def tell(messages: Iterable[str], note: Callable[[str], None] | None) -> None:
    """Pass each to a library call's `note`, which by default is a warning of the logger "piecework"."""
    import logging

    for message in messages:
        (note or logging.getLogger("piecework").warning)(message)
