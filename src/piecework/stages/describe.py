"""Each part of a Spec in a few words, for `info` and `explain`."""

from collections.abc import Iterator

from piecework.spec import Framing, Spec, decoders, steps
from piecework.spec.decoders import Decoder
from piecework.spec.models import MergeBpe, Model, RankBpe, ScoreBpe, Unigram, WordLevel, WordPiece
from piecework.spec.patterns import Pattern, name_of
from piecework.spec.steps import Behavior, Normalizer, Splitter

_TABLES = {
    "lowercase": "lowercase",
    "strip_marks": "marks removed",
    "strip_nonspacing_marks": "accents removed",
    "bert_clean": "controls removed, whitespace to spaces",
    "pad_chinese": "spaces around Chinese characters",
    "nmt": "controls removed, separators to spaces",
}


def algorithm(spec: Spec) -> str:
    """One of the names that users know the families by."""
    found = spec.model
    if isinstance(found, WordPiece | Unigram):
        return "wordpiece" if isinstance(found, WordPiece) else "unigram"
    if steps.SpellBytes() in (*spec.normalizers, *spec.splitters) and not isinstance(found, WordLevel):
        return "bpe"
    if _has_only_characters(spec):
        return "char"
    return "word" if isinstance(found, WordLevel) else "char-bpe"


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
    size = f"{len(found.vocab):,}"
    match found:
        case MergeBpe():
            return _listed(
                f"BPE with {len(found.merges):,} merges",
                found.whole_words and "whole words first",
                found.prefix and f"{found.prefix!r} inside words",
                found.suffix and f"{found.suffix!r} ending words",
                found.byte_fallback and "byte fallback",
            )
        case RankBpe():
            return f"BPE with {size} ranked tokens, whole words first"
        case ScoreBpe() | Unigram():
            name = "Unigram" if isinstance(found, Unigram) else "BPE"
            return _listed(f"{name} with {size} scored tokens", found.byte_fallback and "byte fallback")
        case WordPiece(prefix=prefix):
            return _listed(f"WordPiece with {size} tokens", prefix and f"{prefix!r} inside words")
        case WordLevel():
            return f"look-up among {size} tokens"


def framing(spec: Spec) -> str:
    tokens = spec.tokens_by_id()
    return " ".join("TEXT" if slot.id is None else str(tokens[slot.id]) for slot in spec.framing.single)


def step(found: Normalizer | Splitter | Decoder) -> str:
    if isinstance(found, Normalizer):
        return _normalizer(found)
    return _decoder(found) if isinstance(found, Decoder) else _splitter(found)


def _normalizer(found: Normalizer) -> str:
    match found:
        case steps.UnicodeForm(form):
            return form
        case steps.MapChars(table):
            return _TABLES[table]
        case steps.Strip(left, right):
            ends = (
                "both ends" if left and right else "the start" if left else "the end" if right else "no end"
            )
            return f"whitespace removed from {ends}"
        case steps.Prepend(text):
            return f"{text!r} in front"
        case steps.Replace(pattern, content):
            return f"{_pattern(pattern)} to {content!r}"
        case steps.GraphemeCharsmap():
            return "SentencePiece's rewrites, by grapheme"
        case steps.SentencePieceText():
            return _listed(
                found.charsmap and "SentencePiece's rewrites",
                found.squeeze_spaces and "extra spaces removed",
                found.dummy_space == "before" and "a space in front",
                found.dummy_space == "after" and "a space behind",
                "spaces kept" if found.space == " " else f"spaces to {found.space!r}",
            )
        case steps.SpellBytes():
            return "characters to bytes"


def _splitter(found: Splitter) -> str:
    match found:
        case steps.PatternSplit(pattern, behavior, invert):
            return _pattern(pattern) + _manner("gaps" if invert else "matches", behavior)
        case steps.Digits(individual):
            return "each digit apart" if individual else "numbers apart"
        case steps.PrefixSpace():
            return "a space in front"
        case steps.SpellBytes():
            return _normalizer(found)
        case steps.SplitWhitespace():
            return "at whitespace"
        case steps.WordsAndSymbols():
            return "words and runs of symbols"
        case steps.Punctuation(behavior):
            return "at punctuation" + _manner("marks", behavior)
        case steps.Metaspace(marker, prepend, split):
            return _listed(
                f"spaces to {marker!r}",
                prepend == "always" and "one in front",
                prepend == "first" and "one at the very start",
                split and "a cut before each",
            )
        case steps.Scripts():
            return "where the script changes"
        case steps.FixedLength(length):
            return "each character apart" if length == 1 else f"every {length:,} characters"


def _decoder(found: Decoder) -> str:
    match found:
        case decoders.ReadBytes():
            return "bytes to characters"
        case decoders.ReadByteTokens():
            return "byte tokens to characters"
        case decoders.Fuse():
            return "tokens joined"
        case decoders.ReplaceInTokens(pattern, content):
            return f"{_pattern(pattern)} to {content!r}"
        case decoders.StripTokens(char, left, right):
            return f"{char!r} removed, up to {left:,} at the start and {right:,} at the end"
        case decoders.ReadMetaspace(marker, prepended):
            return _listed(f"{marker!r} to spaces", prepended and "the first removed")
        case decoders.ReadPrefixes(prefix, clean_up):
            return _listed(
                f"a space before tokens without {prefix!r}", clean_up and "none before punctuation"
            )
        case decoders.ReadSuffixes(suffix):
            return f"{suffix!r} to spaces"
        case decoders.Ctc(pad, delimiter, clean_up):
            return _listed(f"repeats and {pad!r} removed", clean_up and f"{delimiter!r} to spaces")
        case decoders.ReadSentencePieces(dummy_space, squeeze_spaces):
            return _listed("'▁' to spaces", (dummy_space or squeeze_spaces) and "the first removed")


def _has_only_characters(spec: Spec) -> bool:
    """Whether text can only ever become single characters, their bytes, or added and unknown tokens."""
    found = spec.model
    if isinstance(found, MergeBpe):
        return not found.merges and not found.whole_words
    exempt = {token.id for token in spec.added}
    if not isinstance(found, RankBpe) and found.unknown is not None:
        exempt.add(found.unknown)
    if isinstance(found, ScoreBpe):
        exempt.update(found.hidden)
    return all(len(token) == 1 or id in exempt for token, id in found.vocab.items())


def _pattern(pattern: Pattern) -> str:
    if pattern.dialect == "literal":
        return repr(pattern.source)
    return f"the {name} pattern" if (name := name_of(pattern)) else f"the pattern {pattern.source}"


def _manner(delimiters: str, behavior: Behavior) -> str:
    return "" if behavior == "isolated" else f" ({delimiters} {behavior.replace('_', ' ')})"


def _listed(*parts: str | bool) -> str:
    return ", ".join(str(part) for part in parts if part)
