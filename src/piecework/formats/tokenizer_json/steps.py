"""The "normalizer", "pre_tokenizer" and "decoder" objects. A Sequence is flattened into its steps."""

from collections.abc import Iterator

from piecework.formats.json_fields import Fields, brief
from piecework.formats.tokenizer_json.parts import (
    Signatures,
    flatten,
    placed,
    read_char,
    read_count,
    read_pattern,
)
from piecework.spec import decoders, patterns, steps
from piecework.spec.decoders import Decoder
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Behavior, Normalizer, Splitter

_BEHAVIORS: dict[str, Behavior] = {
    "Isolated": "isolated",
    "Removed": "removed",
    "MergedWithPrevious": "merged_with_previous",
    "MergedWithNext": "merged_with_next",
    "Contiguous": "contiguous",
}
_UNTYPED_NORMALIZERS: Signatures = {
    "BertNormalizer": ("clean_text", "handle_chinese_chars", "lowercase"),
    "Strip": ("strip_left", "strip_right"),
    "Precompiled": ("precompiled_charsmap",),
    "Replace": ("pattern", "content"),
    "Prepend": ("prepend",),
}
_UNTYPED_DECODERS: Signatures = {
    "BPEDecoder": ("suffix",),
    "WordPiece": ("prefix", "cleanup"),
    "CTC": ("pad_token", "word_delimiter_token", "cleanup"),
    "Replace": ("pattern", "content"),
    "Strip": ("content", "start", "stop"),
}


def read_normalizer(fields: Fields | None) -> tuple[Normalizer, ...]:
    listed = flatten(fields, "normalizers", _UNTYPED_NORMALIZERS)
    return tuple(step for kind, each in listed for step in _normalizers(kind, each))


def read_pre_tokenizer(fields: Fields | None) -> tuple[Splitter, ...]:
    return tuple(
        step for kind, each in flatten(fields, "pretokenizers", {}) for step in _splitters(kind, each)
    )


def read_decoder(fields: Fields | None) -> tuple[Decoder, ...]:
    """An empty Sequence joins tokens with nothing, where the lack of a decoder joins them with spaces."""
    if fields is None:
        return ()
    listed = flatten(fields, "decoders", _UNTYPED_DECODERS)
    return tuple(_decoder(kind, each) for kind, each in listed) or (decoders.Fuse(),)


def _normalizers(kind: str, fields: Fields) -> Iterator[Normalizer]:
    match kind:
        case "NFC" | "NFD" | "NFKC" | "NFKD":
            yield steps.UnicodeForm(kind)
        case "BertNormalizer" | "Bert":
            lowercase = fields.get("lowercase", bool, True)
            if fields.get("clean_text", bool, True):
                yield steps.MapChars("bert_clean")
            if fields.get("handle_chinese_chars", bool, True):
                yield steps.MapChars("pad_chinese")
            if fields.get("strip_accents", bool, lowercase):
                yield from (steps.UnicodeForm("NFD"), steps.MapChars("strip_nonspacing_marks"))
            if lowercase:
                yield steps.MapChars("lowercase")
        case "Lowercase":
            yield steps.MapChars("lowercase")
        case "StripAccents":
            yield steps.MapChars("strip_marks")
        case "Nmt":
            yield steps.MapChars("nmt")
        case "Strip":
            yield steps.Strip(fields.get("strip_left", bool, True), fields.get("strip_right", bool, True))
        case "Prepend":
            if text := fields.get("prepend", str):
                yield steps.Prepend(text)
        case "Replace":
            yield steps.Replace(read_pattern(fields), fields.get("content", str))
        case "Precompiled":
            if table := fields.get("precompiled_charsmap", str, ""):
                from piecework.stages import charsmap

                with placed(fields):
                    charsmap.parse(table)
                yield steps.GraphemeCharsmap(table)
        case "ByteLevel":
            yield steps.SpellBytes()
        case _:
            raise fields.unsupported(f"the normalizer {brief(kind)}")


def _splitters(kind: str, fields: Fields) -> Iterator[Splitter]:
    match kind:
        case "ByteLevel":
            if fields.get("add_prefix_space", bool, True):
                yield steps.PrefixSpace()
            if fields.get("use_regex", bool, True):
                yield steps.PatternSplit(patterns.GPT2)
            yield steps.SpellBytes()
        case "Split":
            pattern, behavior = read_pattern(fields), _behavior(fields)
            invert = fields.get("invert", bool, False)
            keeps_each_match = behavior == "isolated" or (behavior == "removed" and invert)
            well_known = keeps_each_match and patterns.name_of(pattern)
            yield steps.PatternSplit(pattern) if well_known else steps.PatternSplit(pattern, behavior, invert)
        case "CharDelimiterSplit":
            yield steps.PatternSplit(Pattern(read_char(fields, "delimiter"), "literal"), "removed")
        case "Digits":
            yield steps.Digits(fields.get("individual_digits", bool, False))
        case "BertPreTokenizer":
            yield from (steps.SplitWhitespace(), steps.Punctuation())
        case "WhitespaceSplit":
            yield steps.SplitWhitespace()
        case "Whitespace":
            yield steps.WordsAndSymbols()
        case "Punctuation":
            yield steps.Punctuation(_behavior(fields))
        case "Metaspace":
            yield _metaspace(fields)
        case "UnicodeScripts":
            yield steps.Scripts()
        case "FixedLength":
            yield steps.FixedLength(read_count(fields, "length", 5, least=1))
        case _:
            raise fields.unsupported(f"the pre-tokenizer {brief(kind)}")


def _decoder(kind: str, fields: Fields) -> Decoder:
    match kind:
        case "ByteLevel":
            return decoders.ReadBytes()
        case "ByteFallback":
            return decoders.ReadByteTokens()
        case "Fuse":
            return decoders.Fuse()
        case "Replace":
            return decoders.ReplaceInTokens(read_pattern(fields), fields.get("content", str))
        case "Strip":
            left, right = read_count(fields, "start", 0), read_count(fields, "stop", 0)
            return decoders.StripTokens(read_char(fields, "content"), left, right)
        case "Metaspace":
            splitter = _metaspace(fields)
            return decoders.ReadMetaspace(splitter.marker, splitter.prepend != "never")
        case "WordPiece":
            return decoders.ReadPrefixes(fields.get("prefix", str, "##"), fields.get("cleanup", bool, True))
        case "BPEDecoder" | "BPE":
            return decoders.ReadSuffixes(fields.get("suffix", str, "</w>"))
        case "CTC":
            pad, delimiter = (
                fields.get("pad_token", str, "<pad>"),
                fields.get("word_delimiter_token", str, "|"),
            )
            return decoders.Ctc(pad, delimiter, fields.get("cleanup", bool, True))
        case _:
            raise fields.unsupported(f"the decoder {brief(kind)}")


def _metaspace(fields: Fields) -> steps.Metaspace:
    """Older files have `add_prefix_space` in place of a scheme."""
    adds_space = fields.get("add_prefix_space", bool, True)
    match fields.get("prepend_scheme", str, "always" if adds_space else "never"):
        case "always" | "first" | "never" as scheme:
            if not adds_space and scheme != "never":
                raise fields.error(f"has add_prefix_space=false, which contradicts prepend_scheme={scheme!r}")
            return steps.Metaspace(read_char(fields, "replacement"), scheme, fields.get("split", bool, True))
        case other:
            raise fields.error(f"has prepend_scheme={brief(other)}, which must be always, first or never")


def _behavior(fields: Fields) -> Behavior:
    name = fields.get("behavior", str, "Isolated")
    if name not in _BEHAVIORS:
        raise fields.error(f"has the behavior {brief(name)}, which must be one of {', '.join(_BEHAVIORS)}")
    return _BEHAVIORS[name]
