"""nanoGPT reads one file for each split, so the jobs' shards are joined once all of them are there."""

from __future__ import annotations

import os
from contextlib import closing

from piecework.shards import layouts
from piecework.shards.manifest import Manifest, StoredShard
from piecework.shards.writing import HashedFile


def join_for_nanogpt(pieces: Manifest, source: str, target: str) -> Manifest:
    """Write, in `target`, the files that take the place of those in `source`."""
    shards, others = [], []
    room = memoryview(bytearray(1 << 20))
    for split in layouts.SPLITS:
        counts = pieces.counts(split)
        if not counts["shards"]:
            continue
        with closing(HashedFile(target, f"{split}.bin")) as joined:
            for name in (shard.data.name for shard in pieces.shards if shard.split == split):
                with open(os.path.join(source, name), "rb", buffering=0) as piece:
                    while size := piece.readinto(room):
                        joined.write(room[:size])
            shards.append(StoredShard(split, counts["documents"], counts["tokens"], joined.finish(), None))
    if meta := layouts.nanogpt_meta(pieces.recipe.vocab_size):
        with closing(HashedFile(target, "meta.pkl")) as file:
            file.write(meta)
            others.append(file.finish())
    return Manifest(pieces.recipe, pieces.bad_records, tuple(shards), tuple(others))
