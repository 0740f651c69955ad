"""From what users hand us (files, folders, globs, standard input) to documents, in bounded memory.

    inputs, skipped = find(arguments, options)
    for part in plan(inputs, options, part_bytes):
        for batch in read(part):
            ...

`plan` settles each file's format, encoding and field, so every part of a file reads it alike, in any process.
The documents and their order do not depend on `part_bytes`. A pipe is one part, whose `size` is None: it is
settled as it is read, once, and only by the process that holds it.

A document too long for a batch comes as blocks, each alone in its batch; `blocks_of` gathers them. A bad
record raises, or under `skip_bad` is listed in its batch. Nothing here prints: `Part.notes` and `Batch.notes`
hold what the user should be told. `read_records` yields whole records in place of one field's text.
"""

from piecework.corpus.finding import find
from piecework.corpus.model import (
    STDIN,
    BadRecord,
    Batch,
    Document,
    Input,
    Note,
    Part,
    ReadOptions,
    Record,
    Skipped,
)
from piecework.corpus.planning import PART_BYTES, plan
from piecework.corpus.reader import blocks_of, documents_of, joined, read, read_records

__all__ = [
    "PART_BYTES",
    "STDIN",
    "BadRecord",
    "Batch",
    "Document",
    "Input",
    "Note",
    "Part",
    "ReadOptions",
    "Record",
    "Skipped",
    "blocks_of",
    "documents_of",
    "find",
    "joined",
    "plan",
    "read",
    "read_records",
]
