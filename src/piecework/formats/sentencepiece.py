"""SentencePiece's `.model` file, of any of its four types, as sentencepiece 0.2.3 runs it.

Control pieces and the unknown piece are the special tokens. The file records no framing, so `add_special`
puts BOS first, as Llama and Mistral do, or in a model without one puts EOS last, as T5 does.
"""

from dataclasses import replace
from typing import Any

from piecework.errors import FormatError, UnsupportedError
from piecework.formats import framings
from piecework.formats import sentencepiece_proto as proto
from piecework.formats.kinds import DAMAGED
from piecework.formats.scored_pieces import MARKER, UNKNOWN_PENALTY, Pieces, checked_charsmap, single
from piecework.formats.sentencepiece_proto import BYTE, CONTROL, NORMAL, UNKNOWN, UNUSED, USER_DEFINED
from piecework.formats.sentencepiece_words import around_known_words
from piecework.formats.source import File
from piecework.spec import AddedToken, Roles, Spec
from piecework.spec.decoders import ReadSentencePieces
from piecework.spec.models import Model, ScoreBpe, Unigram, WordLevel, byte_token
from piecework.spec.packed import MARK, PackedVocab, Packer
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Normalizer, Prepend, Replace, SentencePieceText

_PIECE_BYTES_LIMIT = 8000


def read_sentencepiece(file: File, packer: Packer | None = None) -> Spec:
    message = _parse(file)
    trainer, rules = message.trainer_spec, message.normalizer_spec
    pieces = _read_pieces(message, file.name)
    model = _read_model(pieces, trainer)
    if packer:
        model = replace(
            model, vocab=PackedVocab(packer.tokens(MARK + MARK.join(map(str.encode, pieces.texts))))
        )
    added = [AddedToken(pieces.texts[id], id) for id in pieces.of_type(UNKNOWN, CONTROL)]
    if trainer.model_type in (proto.BPE, proto.CHAR):
        added += [
            AddedToken(pieces.texts[id], id, special=False, normalized=True, verbatim=True)
            for id in pieces.of_type(USER_DEFINED)
        ]
    roles = Roles(
        _control(pieces, trainer.bos_piece or "<s>"),
        _control(pieces, trainer.eos_piece or "</s>"),
        _control(pieces, trainer.pad_piece or "<pad>"),
    )
    squeezes = rules.remove_extra_whitespaces
    return Spec(
        model,
        added=tuple(sorted(added, key=lambda token: token.id)),
        normalizers=_read_normalizers(pieces, rules, trainer.treat_whitespace_as_suffix),
        splitters=around_known_words(pieces) if trainer.model_type == proto.WORD else (),
        framing=framings.each_text(roles.bos, roles.eos if roles.bos is None else None),
        decoders=(ReadSentencePieces(rules.add_dummy_prefix or squeezes, squeezes, trainer.unk_surface),),
        roles=roles,
    )


def _parse(file: File) -> Any:
    message = proto.model_class()()
    from google.protobuf.message import DecodeError

    try:
        message.ParseFromString(file.data)
    except (DecodeError, UnicodeDecodeError) as error:
        raise FormatError(f"{file.name}: {_broken_part(file.data)} cannot be parsed; {DAMAGED}") from error
    # The settings come last, and a file that is cut between two fields is still a valid message.
    for part in ("trainer_spec", "normalizer_spec"):
        if not message.HasField(part):
            raise FormatError(f"{file.name} has {len(message.pieces):,} pieces and no {part}; {DAMAGED}")
    if not isinstance(message.trainer_spec.unk_surface, str):
        raise FormatError(f"{file.name}: unk_surface is not UTF-8; {DAMAGED}")
    if message.denormalizer_spec.precompiled_charsmap:
        raise _unsupported(file.name, "denormalization rules")
    return message


def _broken_part(data: bytes) -> str:
    """protobuf does not say where it failed, so try the top-level fields in turn."""
    from google.protobuf.message import DecodeError

    message, start = proto.model_class()(), 0
    while start < len(data):
        at, size, shift = start + 1, 0, 0
        for byte in data[at : at + 5]:  # the field's length, seven bits at a time
            at, size, shift = at + 1, size | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                break
        whole = len(message.pieces)
        try:
            message.MergeFromString(data[start : at + size])
        except (DecodeError, UnicodeDecodeError):
            names = {0x0A: f"piece {whole}", 0x12: "trainer_spec", 0x1A: "normalizer_spec"}
            return f"{names.get(data[start], 'the field')} at byte {start:,}"
        start = at + size
    return "the model"


def _read_pieces(message: Any, name: str) -> Pieces:
    entries = list(message.pieces)
    pieces = Pieces(
        name,
        [each.piece for each in entries],
        [each.score for each in entries],
        [each.type for each in entries],
    )
    for id, text in enumerate(pieces.texts):
        if not isinstance(text, str):  # protobuf hands over the bytes of a string that is not UTF-8
            raise pieces.error(id, "is not UTF-8")
        if not 0 < len(text.encode()) < _PIECE_BYTES_LIMIT or "\0" in text:
            raise pieces.error(id, f"must have 1 to {_PIECE_BYTES_LIMIT - 1:,} bytes, none of them zero")
    if (unknowns := len(pieces.of_type(UNKNOWN))) != 1:
        raise FormatError(f"{name} has {unknowns} unknown pieces, but needs exactly one; {DAMAGED}")
    fallback = message.trainer_spec.byte_fallback
    wanted = set(map(byte_token, range(256))) if fallback else set()
    if odd := wanted ^ {pieces.texts[id] for id in pieces.of_type(BYTE)}:
        state = "lacks" if min(odd) in wanted else "cannot have"
        raise FormatError(
            f"{name}: with byte_fallback={fallback}, it {state} the byte {min(odd)!r:.60}; {DAMAGED}"
        )
    return pieces


def _read_model(pieces: Pieces, trainer: Any) -> Model:
    (unknown,) = pieces.of_type(UNKNOWN)
    vocab, texts, fallback = pieces.vocab, pieces.texts, trainer.byte_fallback
    hidden, unused = set(pieces.of_type(UNKNOWN, CONTROL, BYTE)), set(pieces.of_type(UNUSED))
    match trainer.model_type:
        case proto.UNIGRAM:
            scores = list(pieces.scores)
            for id in pieces.of_type(USER_DEFINED):  # near zero, these outscore any log-probability
                scores[id] = single(0.1 * (len(texts[id].encode()) - 1))
            penalised = single(pieces.worst_score() - UNKNOWN_PENALTY)
            skipped = tuple(sorted(hidden | unused))
            return Unigram(vocab, tuple(scores), unknown, penalised, fallback, skipped, single_precision=True)
        case proto.BPE:
            hidden |= {id for id in unused if len(texts[id]) == 1}  # these cannot be taken apart
            unused -= hidden
        case proto.CHAR:  # BPE in which nothing can merge
            hidden |= unused | {id for id in pieces.of_type(NORMAL) if len(texts[id]) > 1}
            unused = set()
        case proto.WORD:
            if fallback or unused:
                raise _unsupported(pieces.name, "a word model with byte fallback or unused pieces")
            return WordLevel(vocab, unknown)
        case other:
            raise _unsupported(pieces.name, f"model_type {other}")
    return ScoreBpe(vocab, pieces.scores, unknown, fallback, tuple(sorted(hidden)), tuple(sorted(unused)))


def _read_normalizers(pieces: Pieces, rules: Any, space_is_suffix: bool) -> tuple[Normalizer, ...]:
    space = MARKER if rules.escape_whitespaces else " "
    if not (rules.precompiled_charsmap or rules.remove_extra_whitespaces or space_is_suffix):
        prefix = (Prepend(space),) if rules.add_dummy_prefix else ()
        return (*prefix, Replace(Pattern(" ", "literal"), space)) if rules.escape_whitespaces else prefix
    step = SentencePieceText(
        checked_charsmap(rules.precompiled_charsmap, pieces.name),
        protected=tuple(pieces.texts[id] for id in pieces.of_type(USER_DEFINED)),
        squeeze_spaces=rules.remove_extra_whitespaces,
        dummy_space="none" if not rules.add_dummy_prefix else "after" if space_is_suffix else "before",
        space=space,
    )
    return (step,)


def _control(pieces: Pieces, text: str) -> int | None:
    id = pieces.vocab.get(text)
    return id if id is not None and pieces.types[id] == CONTROL else None


def _unsupported(name: str, what: str) -> UnsupportedError:
    return UnsupportedError(f"{name}: Piecework cannot run {what}; use the sentencepiece library")
