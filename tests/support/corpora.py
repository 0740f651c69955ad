"""Read a corpus as a command does, and keep everything that the reader said."""

from dataclasses import dataclass, field

from piecework import corpus
from piecework.corpus import reader


@dataclass
class Reading:
    texts: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    bad: list = field(default_factory=list)
    parts: list = field(default_factory=list)


def read_all(*paths, part_bytes=None, **options):
    how = corpus.ReadOptions(**options)
    reading = Reading(parts=reader.plan(corpus.find(map(str, paths), how)[0], how, part_bytes))
    for part in reading.parts:
        batches = list(reader.read(part))
        assert part.size is None or sum(batch.consumed for batch in batches) == part.size
        for batch in (rest := iter(batches)):
            reading.texts += ["".join(corpus.blocks_of(batch, rest))] if batch.continues else batch.documents
        reading.notes += [note.message for item in (part, *batches) for note in item.notes]
        reading.bad += [str(record) for batch in batches for record in batch.bad]
    return reading


def saved(folder, name, data):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path
