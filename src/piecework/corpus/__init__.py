"""From what users hand us (files, folders, globs, standard input, texts) to documents, in bounded memory.

    corpus = Corpus(arguments, options)
    for result in corpus.map(task, corpus.divide()):    # task(share, batches)
        ...
    tell(corpus.notes(), note)

Dividing settles each file's format, encoding and field, so every part of a file reads it alike, in any
process. The documents and their order do not depend on the size of a part. A pipe is one part, whose `size`
is None: it is settled as it is read, once, and only by the process that holds it.

A document too long for a batch comes as blocks, each alone in its batch; `blocks_of` gathers them. A bad
record raises, or under `skip_bad` is counted. Nothing here prints. `find`, `plan` and `read` are the steps
that a `Corpus` takes, and `read_records` yields whole records in place of one field's text.
"""

from piecework.corpus.corpus import Corpus, Progress, Share, Texts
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
    "Corpus",
    "Document",
    "Input",
    "Note",
    "Part",
    "Progress",
    "ReadOptions",
    "Record",
    "Share",
    "Skipped",
    "Texts",
    "blocks_of",
    "documents_of",
    "find",
    "joined",
    "plan",
    "read",
    "read_records",
]
