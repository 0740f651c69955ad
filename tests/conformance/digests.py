"""A reference's IDs for many documents, kept in the data folder as a short digest for each document.

An entry is named by the reference's version, its file and the documents, so it cannot go stale.
"""

import hashlib

import numpy as np
from fetch_data import ensure

DIGEST_BYTES = 8
BATCH_CHARS = 4_000_000


def digest(ids):
    return hashlib.sha256(np.asarray(ids, "<u4").tobytes()).digest()[:DIGEST_BYTES]


def batches(texts):
    """Slices of `texts` that are small enough for their IDs to fit in memory."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text)
        if size >= BATCH_CHARS or end == len(texts):
            yield slice(start, end)
            start, size = end, 0


def expected_digests(reference, texts, folder):
    """For `parse_special` off and on, the digest of each text's IDs without framing."""
    plain = _cached(reference, texts, folder, parse_special=False)
    parsed = plain.copy()
    holders = reference.may_hold_special(texts)
    found = _cached(reference, [texts[at] for at in holders], folder, parse_special=True)
    for at, value in zip(holders, found, strict=True):
        parsed[at] = value
    return {False: plain, True: parsed}


def _cached(reference, texts, folder, *, parse_special):
    if not texts:
        return []
    key = hashlib.sha256(repr((reference.key, parse_special and reference.special)).encode())
    for text in texts:
        key.update(b"\xff" + text.encode())  # no text holds this byte, so it marks where each starts

    def compute(_, out):
        with out.open("wb") as file:
            for batch in batches(texts):
                file.writelines(
                    map(digest, reference.encode_batch(texts[batch], parse_special=parse_special))
                )

    saved = ensure(folder, f"conformance/{key.hexdigest()[:32]}", compute).read_bytes()
    return [saved[at : at + DIGEST_BYTES] for at in range(0, len(saved), DIGEST_BYTES)]
