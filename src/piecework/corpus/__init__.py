"""From what users hand us (files, folders, globs, standard input, texts) to documents, in bounded memory.

    corpus = Corpus(arguments, options)
    for result in corpus.map(task, corpus.divide()):    # task(share, batches)
        ...
    tell(corpus.notes(), note)

Dividing settles each file's format, encoding and field, so every part of a file reads it alike, in any
process. The documents and their order do not depend on the size of a part. A pipe is one part, whose `size`
is None: it is settled as it is read, once, and only by the process that holds it.

A document too long for a batch comes as blocks, each alone in its batch; `blocks_of` gathers them. A bad
record raises, or under `skip_bad` is counted. Nothing here prints.
"""

from piecework.corpus.corpus import Corpus, Progress, Share, Texts, tell
from piecework.corpus.finding import find
from piecework.corpus.model import STDIN, Batch, Document, ReadOptions
from piecework.corpus.reader import PART_BYTES, blocks_of

__all__ = [
    "PART_BYTES",
    "STDIN",
    "Batch",
    "Corpus",
    "Document",
    "Progress",
    "ReadOptions",
    "Share",
    "Texts",
    "blocks_of",
    "find",
    "tell",
]
