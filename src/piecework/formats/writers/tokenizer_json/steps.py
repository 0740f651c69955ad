"""The "normalizer", "pre_tokenizer" and "decoder" objects.

The reader takes some of tokenizers' components apart, ByteLevel and BertNormalizer among them. Here the parts
are put together again, since not all of them exist alone.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from piecework.errors import UnsupportedError
from piecework.spec import decoders as d
from piecework.spec import steps as s
from piecework.spec.patterns import GPT2, Pattern
from piecework.stages import describe

Json = dict[str, object]
Step = TypeVar("Step")

_TABLES = {"lowercase": "Lowercase", "strip_marks": "StripAccents", "nmt": "Nmt"}
_BERT_FLAGS: dict[str, tuple[s.Normalizer, ...]] = {
    "clean_text": (s.MapChars("bert_clean"),),
    "handle_chinese_chars": (s.MapChars("pad_chinese"),),
    "strip_accents": (s.UnicodeForm("NFD"), s.MapChars("strip_nonspacing_marks")),
    "lowercase": (s.MapChars("lowercase"),),
}
"""In the order that they run."""


def sequence(key: str, steps: Sequence[Json]) -> Json | None:
    if len(steps) > 1:
        return {"type": "Sequence", key: steps}
    return steps[0] if steps else None


def byte_level(*, add_prefix_space: bool, trim_offsets: bool = True, use_regex: bool = True) -> Json:
    flags = {"add_prefix_space": add_prefix_space, "trim_offsets": trim_offsets, "use_regex": use_regex}
    return {"type": "ByteLevel", **flags}


def normalizer(steps: Sequence[s.Normalizer]) -> Json | None:
    return sequence("normalizers", list(_normalizers(list(steps))))


def pre_tokenizer(steps: Sequence[s.Splitter]) -> Json | None:
    return sequence("pretokenizers", list(_splitters(list(steps))))


def decoder(steps: Sequence[d.Decoder]) -> Json | None:
    return sequence("decoders", list(map(_decoder, steps)))


def _take(waiting: list[Step], *steps: Step) -> bool:
    """Remove `steps` from the front, if they are there."""
    found = tuple(waiting[: len(steps)]) == steps
    if found:
        del waiting[: len(steps)]
    return found


def _normalizers(waiting: list[s.Normalizer]) -> Iterator[Json]:
    while waiting:
        if _take(waiting, s.MapChars("lowercase")):
            yield {"type": "Lowercase"}
            continue
        flags = {name: _take(waiting, *steps) for name, steps in _BERT_FLAGS.items()}
        yield {"type": "BertNormalizer", **flags} if any(flags.values()) else _normalizer(waiting.pop(0))


def _normalizer(step: s.Normalizer) -> Json:
    match step:
        case s.UnicodeForm(form):
            return {"type": form}
        case s.MapChars(table) if table in _TABLES:
            return {"type": _TABLES[table]}
        case s.Strip(left, right):
            return {"type": "Strip", "strip_left": left, "strip_right": right}
        case s.Prepend(text):
            return {"type": "Prepend", "prepend": text}
        case s.Replace(pattern, content):
            return {"type": "Replace", "pattern": _pattern(pattern), "content": content}
        case s.GraphemeCharsmap(charsmap):
            return {"type": "Precompiled", "precompiled_charsmap": charsmap}
        case s.SpellBytes():
            return {"type": "ByteLevel"}
    raise _no_component(step)


def _splitters(waiting: list[s.Splitter]) -> Iterator[Json]:
    while waiting:
        if _take(waiting, s.SplitWhitespace(), s.Punctuation()):
            yield {"type": "BertPreTokenizer"}
        elif _take(waiting, s.PatternSplit(GPT2), s.SpellBytes()):
            yield byte_level(add_prefix_space=False)
        elif _take(waiting, s.PrefixSpace(), s.PatternSplit(GPT2), s.SpellBytes()):
            yield byte_level(add_prefix_space=True)
        elif _take(waiting, s.PrefixSpace(), s.SpellBytes()):
            yield byte_level(add_prefix_space=True, use_regex=False)
        else:
            yield _splitter(waiting.pop(0))


def _splitter(step: s.Splitter) -> Json:
    match step:
        case s.PatternSplit(pattern, behavior, invert):
            return {"type": "Split", "pattern": _pattern(pattern), **_behavior(behavior), "invert": invert}
        case s.Digits(individual):
            return {"type": "Digits", "individual_digits": individual}
        case s.PrefixSpace():
            return _metaspace(" ", "always", split=False)
        case s.SpellBytes():
            return byte_level(add_prefix_space=False, use_regex=False)
        case s.SplitWhitespace():
            return {"type": "WhitespaceSplit"}
        case s.WordsAndSymbols():
            return {"type": "Whitespace"}
        case s.Punctuation(behavior):
            return {"type": "Punctuation", **_behavior(behavior)}
        case s.Metaspace(marker, prepend, split):
            return _metaspace(marker, prepend, split=split)
        case s.Scripts():
            return {"type": "UnicodeScripts"}
        case s.FixedLength(length):
            return {"type": "FixedLength", "length": length}
    raise _no_component(step)


def _decoder(step: d.Decoder) -> Json:
    match step:
        case d.ReadBytes():
            return byte_level(add_prefix_space=True)
        case d.ReadByteTokens():
            return {"type": "ByteFallback"}
        case d.Fuse():
            return {"type": "Fuse"}
        case d.ReplaceInTokens(pattern, content):
            return {"type": "Replace", "pattern": _pattern(pattern), "content": content}
        case d.StripTokens(char, left, right):
            return {"type": "Strip", "content": char, "start": left, "stop": right}
        case d.ReadMetaspace(marker, prepended):
            return _metaspace(marker, "always" if prepended else "never", split=True)
        case d.ReadPrefixes(prefix, clean_up):
            return {"type": "WordPiece", "prefix": prefix, "cleanup": clean_up}
        case d.ReadSuffixes(suffix):
            return {"type": "BPEDecoder", "suffix": suffix}
        case d.Ctc(pad, delimiter, clean_up):
            return {"type": "CTC", "pad_token": pad, "word_delimiter_token": delimiter, "cleanup": clean_up}
    raise _no_component(step)


def _pattern(pattern: Pattern) -> Json:
    return {"String" if pattern.dialect == "literal" else "Regex": pattern.source}


def _behavior(behavior: s.Behavior) -> Json:
    return {"behavior": behavior.title().replace("_", "")}


def _metaspace(marker: str, prepend: str, *, split: bool) -> Json:
    return {"type": "Metaspace", "replacement": marker, "prepend_scheme": prepend, "split": split}


def _no_component(step: s.Normalizer | s.Splitter | d.Decoder) -> UnsupportedError:
    return UnsupportedError(
        f"this tokenizer has the step {describe.step(step)!r}, for which tokenizer.json has no component; "
        "keep the original file"
    )
