"""The "model" object."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from piecework.formats.checks import check_id, check_merges, check_score, check_vocab
from piecework.formats.json_fields import Fields, brief, is_text
from piecework.formats.tokenizer_json.parts import read_count
from piecework.spec import MAX_ID
from piecework.spec.models import MergeBpe, Model, Unigram, WordLevel, WordPiece
from piecework.spec.packed import PackedMerges, PackedVocab, Packer

UNKNOWN_PENALTY = 10.0
_POWERS = [float(10**power) for power in range(309)]


class ScoredVocab(NamedTuple):
    """A Unigram's, once it has been checked."""

    vocab: Mapping[str, int]
    scores: Sequence[float]
    """As tokenizers reads them."""


def read_model(fields: Fields) -> Model:
    match fields.get("type", str, _type_by_content(fields)):
        case "BPE":
            return _read_bpe(fields)
        case "Unigram":
            return _read_unigram(fields)
        case "WordPiece":
            prefix = fields.get("continuing_subword_prefix", str, "##")
            return WordPiece(
                *_read_vocab(fields), prefix, read_count(fields, "max_input_chars_per_word", 100)
            )
        case "WordLevel":
            return WordLevel(*_read_vocab(fields))
        case other:
            raise fields.unsupported(f"the model {brief(other)}")


def as_tokenizers_reads(score: float) -> float:
    """Its JSON parser rounds twice: the digits to a float, and then their quotient by a power of ten.

    That moves many scores by their last bit, which decides between splits that would otherwise tie. We take
    the file to hold a score's shortest spelling, as every writer's does.
    """
    return _rounded_twice(repr(score))


def _rounded_twice(spelling: str) -> float:
    mantissa, _, exponent = spelling.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits, power = float(whole + fraction), int(exponent) - len(fraction) if exponent else -len(fraction)
    if power < -308:
        return float(spelling)
    return digits / _POWERS[-power] if power < 0 else digits * _POWERS[power]


def _type_by_content(fields: Fields) -> str:
    """Older files do not state the type."""
    if "merges" in fields.raw:
        return "BPE"
    if isinstance(fields.raw.get("vocab"), list | ScoredVocab):
        return "Unigram"
    return "WordPiece" if "max_input_chars_per_word" in fields.raw else "WordLevel"


def _read_vocab(fields: Fields) -> tuple[Mapping[str, int], int | None]:
    """The vocabulary, and the ID of its unknown token."""
    packed = fields.raw.get("vocab")
    vocab = (
        packed if isinstance(packed, PackedVocab) else check_vocab(fields.get("vocab", dict), fields.place)
    )
    unknown = fields.optional("unk_token", str)
    return vocab, None if unknown is None else vocab.get(unknown)


def _read_bpe(fields: Fields) -> MergeBpe:
    vocab, unknown = _read_vocab(fields)
    prefix = fields.get("continuing_subword_prefix", str, "")
    packed = fields.raw.get("merges")
    return MergeBpe(
        vocab,
        packed
        if isinstance(packed, PackedMerges)
        else check_merges(_pairs(fields), vocab, fields.place, prefix),
        whole_words=fields.get("ignore_merges", bool, False),
        unknown=unknown,
        fuse_unknown=unknown is not None and fields.get("fuse_unk", bool, False),
        byte_fallback=fields.get("byte_fallback", bool, False),
        prefix=prefix,
        suffix=fields.get("end_of_word_suffix", str, ""),
    )


def _read_scored(fields: Fields) -> ScoredVocab:
    vocab: dict[str, int] = {}
    scores: list[float] = []
    place = fields.place
    for id, entry in enumerate(fields.get("vocab", list)):
        if type(entry) is not list or len(entry) != 2 or not is_text(token := entry[0]):
            raise fields.error(f"has {brief(entry)} as vocab[{id}], which must be a token and its score")
        vocab[token] = id if id <= MAX_ID else check_id(id, token, place)
        is_usual = type(score := entry[1]) is float and -1e9 < score <= 0
        scores.append(score if is_usual else check_score(score, token, place))
    return ScoredVocab(vocab, all_as_tokenizers_reads(scores))


def all_as_tokenizers_reads(scores: list[float], packer: Packer | None = None) -> Sequence[float]:
    import msgspec  # which finds the shortest spellings several times as fast as `repr`

    spellings = msgspec.json.encode(scores)[1:-1]
    if packer:
        with suppress(ValueError):
            return packer.rounded_twice(spellings)
    return list(map(_rounded_twice, spellings.decode().split(","))) if scores else []


def _read_unigram(fields: Fields) -> Unigram:
    packed = fields.raw.get("vocab")
    vocab, scores = packed if isinstance(packed, ScoredVocab) else _read_scored(fields)
    unknown = fields.optional("unk_id", int)
    if unknown is not None and not 0 <= unknown < len(scores):
        raise fields.error(f"has unk_id={brief(unknown)}, but only {len(scores):,} tokens")
    return Unigram(
        vocab,
        tuple(scores),
        unknown,
        unknown_score=min(scores, default=0.0) - UNKNOWN_PENALTY,
        byte_fallback=fields.get("byte_fallback", bool, False),
    )


def _pairs(fields: Fields) -> Iterator[tuple[str, str]]:
    for number, merge in enumerate(fields.get("merges", list), 1):
        if isinstance(merge, str) and merge.startswith("#version"):
            continue
        match merge.split(" ") if isinstance(merge, str) else merge:
            case [str(left), str(right)]:
                yield left, right
            case _:
                raise fields.error(f"has {brief(merge)} as merge {number}, which must be two tokens")
