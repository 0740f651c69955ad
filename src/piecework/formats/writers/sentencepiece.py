"""SentencePiece's `.model` file, from Unigram or from BPE over characters.

Special tokens become control pieces, and other added tokens user-defined symbols.
"""

from base64 import b64decode
from collections.abc import Sequence
from typing import Any

from piecework.errors import UnsupportedError
from piecework.formats import sentencepiece_proto as proto
from piecework.formats.writers import suspects
from piecework.formats.writers.draft import Draft, Gap, some, without_holes, wrong_family
from piecework.formats.writers.merges import token_order
from piecework.formats.writers.sentencepiece_text import text_rules
from piecework.spec import Slot, Spec
from piecework.spec.decoders import ReadSentencePieces
from piecework.spec.models import MergeBpe, ScoreBpe, Unigram, WordLevel, byte_token
from piecework.spec.steps import SentencePieceText, SpellBytes

Writable = MergeBpe | ScoreBpe | Unigram | WordLevel

_PIECE_BYTES_LIMIT = 8000
_LARGEST_SCORE = 3.4e38
_BYTE_TOKENS = frozenset(map(byte_token, range(256)))


def write_sentencepiece(spec: Spec) -> Draft:
    model = _writable(spec)
    rules, gaps = text_rules(spec)
    texts = without_holes(spec.tokens_by_id())
    if (unknown := model.unknown) is None:
        if "<unk>" not in texts:
            texts.append("<unk>")
        unknown = texts.index("<unk>")
        gaps.append(Gap(f"SentencePiece needs an unknown token, so '<unk>' ({unknown}) becomes one"))
    _check_pieces(texts)
    byte_fallback = getattr(model, "byte_fallback", False)
    if byte_fallback and not _BYTE_TOKENS.issubset(texts):
        gaps.append(Gap("SentencePiece needs all 256 byte tokens for byte fallback, so it is turned off"))
        byte_fallback = False
    types = _types(spec, texts, unknown, byte_fallback, rules)
    model_type, scores = _scores(model, texts, types, gaps)

    message = proto.model_class()()
    for text, score, kind in zip(texts, scores, types, strict=True):
        message.pieces.add(piece=text, score=max(-_LARGEST_SCORE, min(score, _LARGEST_SCORE)), type=kind)
    trainer, normalizer = message.trainer_spec, message.normalizer_spec
    trainer.model_type, trainer.vocab_size, trainer.byte_fallback = model_type, len(texts), byte_fallback
    trainer.treat_whitespace_as_suffix = rules.dummy_space == "after"
    trainer.unk_id, trainer.unk_piece = unknown, texts[unknown]
    surfaces = (step.unknown_text for step in spec.decoders if isinstance(step, ReadSentencePieces))
    trainer.unk_surface = next(surfaces, texts[unknown])
    _name_roles(trainer, spec, texts, types)
    normalizer.name = "user_defined" if rules.charsmap else "identity"
    normalizer.precompiled_charsmap = b64decode(rules.charsmap)
    normalizer.add_dummy_prefix = rules.dummy_space != "none"
    normalizer.remove_extra_whitespaces = rules.squeeze_spaces
    normalizer.escape_whitespaces = rules.space != " "
    return Draft([message.SerializeToString(deterministic=True)], gaps)


def _writable(spec: Spec) -> Writable:
    model = spec.model
    if isinstance(model, MergeBpe) and (model.prefix or model.suffix):
        raise UnsupportedError(
            f"this tokenizer marks parts of words with {model.prefix or model.suffix!r}, which SentencePiece "
            'cannot do; use the format "json"'
        )
    # Only a word model that SentencePiece made has words that begin with its marker.
    foreign_words = isinstance(model, WordLevel) and not any(
        isinstance(step, ReadSentencePieces) for step in spec.decoders
    )
    if not isinstance(model, Writable) or foreign_words or SpellBytes() in spec.splitters + spec.normalizers:
        raise wrong_family(spec, "a SentencePiece model holds Unigram or BPE over characters")
    return model


def _check_pieces(texts: Sequence[str]) -> None:
    if odd := [text for text in texts if "\0" in text or not 0 < len(text.encode()) < _PIECE_BYTES_LIMIT]:
        raise UnsupportedError(
            f"this tokenizer has the tokens {some(odd)}, but a SentencePiece piece has 1 to "
            f'{_PIECE_BYTES_LIMIT - 1:,} bytes, none of them zero; use the format "json"'
        )


def _types(spec: Spec, texts: list[str], unknown: int, fallback: bool, rules: SentencePieceText) -> list[int]:
    model = spec.model
    types = [proto.NORMAL if text in model.vocab else proto.UNUSED for text in texts]
    for id in (*getattr(model, "hidden", ()), *getattr(model, "unused", ())):
        types[id] = proto.UNUSED
    for id, text in enumerate(texts):
        if fallback and text in _BYTE_TOKENS:
            types[id] = proto.BYTE
    for text in rules.protected:
        types[model.vocab[text]] = proto.USER_DEFINED
    for token in spec.added:
        if types[token.id] != proto.BYTE:
            types[token.id] = proto.CONTROL if token.special else proto.USER_DEFINED
    types[unknown] = proto.UNKNOWN
    return types


def _scores(model: Writable, texts: list[str], types: list[int], gaps: list[Gap]) -> tuple[int, list[float]]:
    """The model's type, and each piece's score."""
    if isinstance(model, WordLevel):
        return proto.WORD, [0.0] * len(texts)
    if isinstance(model, MergeBpe):
        normal = {text: id for id, text in enumerate(texts) if types[id] == proto.NORMAL}
        return proto.BPE, _scores_by_merge(model, texts, normal, gaps)
    scores = [*model.scores, *[0.0] * len(texts)][: len(texts)]
    if isinstance(model, Unigram):
        if not model.single_precision:
            cause = (
                "SentencePiece holds and adds scores in 32 bits, not 64, so near ties can fall the other way"
            )
            gaps.append(Gap(cause, suspects.near_ties(model.vocab)))
        return proto.UNIGRAM, scores
    never_merged = any(types[id] == proto.UNUSED and len(texts[id]) > 1 for id in model.hidden)
    return proto.CHAR if never_merged else proto.BPE, scores


def _scores_by_merge(
    model: MergeBpe, texts: list[str], normal: dict[str, int], gaps: list[Gap]
) -> list[float]:
    order = token_order(model, normal)
    lone = [token for token in order.halved + order.unreachable if not normal.keys() >= set(token)]
    if extra := list(dict.fromkeys(order.halved + lone)):
        cause = f"SentencePiece makes tokens that these merges never do ({some(extra)})"
        gaps.append(Gap(cause, suspects.spelled(extra)))
    if model.whole_words and order.unreachable:
        cause = f"SentencePiece never looks up a whole word ({some(order.unreachable)})"
        gaps.append(Gap(cause, suspects.spelled(order.unreachable)))
    if model.unknown is not None and not model.fuse_unknown and not model.byte_fallback:
        gaps.append(Gap("SentencePiece fuses a run of unknown characters", ["\U00040000\U00040000"]))
    places = {
        token: -float(place) for place, token in enumerate(order.made + order.halved + order.unreachable, 1)
    }
    return [places.get(text, 0.0) for text in texts]


def _name_roles(trainer: Any, spec: Spec, texts: list[str], types: list[int]) -> None:
    """Only a control piece can have a role. Where the source names none, the tokens around a text do."""
    roles, single = spec.known_roles(), spec.framing.single or (Slot(),)
    for role, customary, *choices in (
        ("bos", "<s>", roles.bos, single[0].id),
        ("eos", "</s>", roles.eos, single[-1].id),
        ("pad", "<pad>", roles.pad),
    ):
        id = next((id for id in choices if id is not None and types[id] == proto.CONTROL), None)
        setattr(trainer, f"{role}_id", -1 if id is None else id)
        setattr(trainer, f"{role}_piece", customary if id is None else texts[id])
