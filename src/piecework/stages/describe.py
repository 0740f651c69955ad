"""Each part of a Spec in a few words, for `info`."""

from collections.abc import Iterator

from piecework.spec import Framing, Spec
from piecework.spec.decoders import Decoder, ReadBytes
from piecework.spec.models import MergeBpe, Model, RankBpe
from piecework.spec.patterns import name_of
from piecework.spec.steps import Digits, Normalizer, PrefixSpace, SpellBytes, Split, Splitter, UnicodeForm


def algorithm(spec: Spec) -> str:
    """One of the names that users know the families by."""
    return "bpe" if SpellBytes() in spec.splitters else "char-bpe"


def stages(spec: Spec) -> Iterator[tuple[str, int, str]]:
    """Each stage's role, its place among those with that role, and its description."""
    if spec.added:
        special = sum(token.special for token in spec.added)
        yield "added tokens", 0, f"{special:,} special, {len(spec.added) - special:,} other"
    yield from (("normalize", place, step(each)) for place, each in enumerate(spec.normalizers))
    yield from (("split", place, step(each)) for place, each in enumerate(spec.splitters))
    yield "model", 0, model(spec.model)
    if spec.framing.single != Framing().single:
        yield "frame", 0, framing(spec)
    yield from (("decode", place, step(each)) for place, each in enumerate(spec.decoders))


def model(found: Model) -> str:
    match found:
        case MergeBpe(merges=merges, whole_words=whole_words):
            return f"BPE with {len(merges):,} merges" + (", whole words first" if whole_words else "")
        case RankBpe(vocab):
            return f"BPE with {len(vocab):,} ranked tokens, whole words first"


def framing(spec: Spec) -> str:
    tokens = spec.tokens_by_id()
    return " ".join("TEXT" if slot.id is None else str(tokens[slot.id]) for slot in spec.framing.single)


def step(found: Normalizer | Splitter | Decoder) -> str:
    match found:
        case UnicodeForm(form):
            return form
        case Split(pattern, behavior, invert):
            what = f"the {name} pattern" if (name := name_of(pattern)) else f"the pattern {pattern.source}"
            manner = f" ({'gaps' if invert else 'matches'} {behavior.replace('_', ' ')})"
            return what + ("" if behavior == "isolated" else manner)
        case Digits(individual):
            return "each digit apart" if individual else "numbers apart"
        case PrefixSpace():
            return "a space in front"
        case SpellBytes():
            return "characters to bytes"
        case ReadBytes():
            return "bytes to characters"
