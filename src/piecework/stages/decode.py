"""From IDs back to bytes."""

from collections.abc import Iterable

from piecework.spec.decoders import Decoder
from piecework.stages.vocabulary import Vocabulary


def decode(steps: tuple[Decoder, ...], vocabulary: Vocabulary, tokens: Iterable[str]) -> bytes:
    if not steps:
        return " ".join(tokens).encode()
    return b"".join(map(vocabulary.data_of, tokens))
