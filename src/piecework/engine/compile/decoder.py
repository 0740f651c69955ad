"""Decoders to the tables of native/models/decoder.hpp."""

from piecework.engine.compile.tables import strings
from piecework.engine.parts import Part
from piecework.spec import Spec
from piecework.spec.decoders import ReadBytes
from piecework.stages.vocabulary import Vocabulary

_USUAL, _SPECIAL, _MISSING = range(3)


def decoder_part(spec: Spec) -> Part | None:
    """None unless decoding is no more than joining each token's bytes."""
    if spec.decoders != (ReadBytes(),):
        return None
    vocabulary = Vocabulary(spec)
    kinds = bytes(
        _MISSING if token is None else _SPECIAL if id in vocabulary.special_ids else _USUAL
        for id, token in enumerate(vocabulary.tokens)
    )
    return Part("Decoder", strings([vocabulary.data_of(token or "") for token in vocabulary.tokens]), kinds)
