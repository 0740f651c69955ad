"""The "normalizer", "pre_tokenizer" and "decoder" objects. A Sequence is flattened into its steps."""

from collections.abc import Iterator

from piecework.errors import PieceworkError
from piecework.formats.json_fields import Fields, brief
from piecework.spec import patterns
from piecework.spec.decoders import Decoder, ReadBytes
from piecework.spec.patterns import Pattern
from piecework.spec.steps import (
    Behavior,
    Digits,
    Normalizer,
    PrefixSpace,
    SpellBytes,
    Split,
    Splitter,
    UnicodeForm,
)

MAX_STEPS = 256

_BEHAVIORS: dict[str, Behavior] = {
    "Isolated": "isolated",
    "Removed": "removed",
    "MergedWithPrevious": "merged_with_previous",
    "MergedWithNext": "merged_with_next",
    "Contiguous": "contiguous",
}


def flatten(fields: Fields | None, key: str) -> Iterator[Fields]:
    """The steps in order, out of any nesting of Sequences that list them under `key`."""
    if fields is None:
        return
    waiting = [fields]
    for _ in range(MAX_STEPS):
        step = waiting.pop()
        if step.get("type", str) == "Sequence":
            waiting += reversed(list(step.children(key)))
        else:
            yield step
        if not waiting:
            return
    raise fields.error(f"has more than {MAX_STEPS} steps")


def read_normalizer(fields: Fields | None) -> tuple[Normalizer, ...]:
    return tuple(step for each in flatten(fields, "normalizers") for step in _normalizers(each))


def read_pre_tokenizer(fields: Fields | None) -> tuple[Splitter, ...]:
    return tuple(step for each in flatten(fields, "pretokenizers") for step in _splitters(each))


def read_decoder(fields: Fields | None) -> tuple[Decoder, ...]:
    return tuple(map(_decoder, flatten(fields, "decoders")))


def _normalizers(fields: Fields) -> Iterator[Normalizer]:
    match fields.get("type", str):
        case "NFC" | "NFD" | "NFKC" | "NFKD" as form:
            yield UnicodeForm(form)
        case other:
            raise fields.unsupported(f"the normalizer {brief(other)}")


def _splitters(fields: Fields) -> Iterator[Splitter]:
    match fields.get("type", str):
        case "ByteLevel":
            if fields.get("add_prefix_space", bool, True):
                yield PrefixSpace()
            if fields.get("use_regex", bool, True):
                yield Split(patterns.GPT2)
            yield SpellBytes()
        case "Split":
            pattern, behavior, invert = _pattern(fields), _behavior(fields), fields.get("invert", bool, False)
            keeps_each_match = behavior == "isolated" or (behavior == "removed" and invert)
            well_known = keeps_each_match and patterns.name_of(pattern)
            yield Split(pattern) if well_known else Split(pattern, behavior, invert)
        case "Digits":
            yield Digits(fields.get("individual_digits", bool, False))
        case other:
            raise fields.unsupported(f"the pre-tokenizer {brief(other)}")


def _decoder(fields: Fields) -> Decoder:
    match fields.get("type", str):
        case "ByteLevel":
            return ReadBytes()
        case other:
            raise fields.unsupported(f"the decoder {brief(other)}")


def _behavior(fields: Fields) -> Behavior:
    name = fields.get("behavior", str, "Isolated")
    if name not in _BEHAVIORS:
        raise fields.error(f"has the behavior {brief(name)}, which must be one of {', '.join(_BEHAVIORS)}")
    return _BEHAVIORS[name]


def _pattern(fields: Fields) -> Pattern:
    described = fields.child("pattern")
    if "String" in described.raw:
        return Pattern(described.get("String", str), "literal")
    pattern = Pattern(described.get("Regex", str))
    if not patterns.name_of(pattern):
        from piecework.stages.matching import compiled

        try:
            compiled(pattern)
        except PieceworkError as error:
            raise type(error)(f"{fields.place}: {error}") from error
    return pattern
