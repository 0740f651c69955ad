"""llama.cpp's BPE: a list of merges, over bytes or over characters as the pre-tokenizer's name decides."""

from collections.abc import Mapping
from dataclasses import replace

from piecework.formats import framings
from piecework.formats.checks import check_merges
from piecework.formats.gguf.pre_tokenizers import PRE_TOKENIZERS, PreTokenizer
from piecework.formats.gguf.vocabulary import PREFIX, Vocabulary, unsupported
from piecework.formats.json_fields import Fields, brief
from piecework.formats.scored_pieces import MARKER
from piecework.formats.writers.merges import token_order
from piecework.spec import Spec
from piecework.spec.alphabet import ALPHABET
from piecework.spec.decoders import Decoder, Fuse, ReadBytes, ReadByteTokens, ReplaceInTokens
from piecework.spec.models import MergeBpe, byte_token
from piecework.spec.patterns import Pattern
from piecework.spec.steps import MapChars, Metaspace, PatternSplit, Replace, SpellBytes, SplitWhitespace

_DECODERS: dict[str, tuple[Decoder, ...]] = {
    "bytes": (ReadBytes(),),
    "marked": (ReplaceInTokens(Pattern(MARKER, "literal"), " "), ReadByteTokens(), Fuse()),
    "plain": (ReadByteTokens(), Fuse()),
}


def read_bpe(fields: Fields) -> tuple[Vocabulary, Spec]:
    kind = fields.get(PREFIX + "model", str)
    name = "gemma4" if kind == "gemma4" else fields.get(PREFIX + "pre", str, "") or "default"
    if not (pre := PRE_TOKENIZERS.get(name)):
        raise unsupported(fields, f"the pre-tokenizer {brief(name)}")
    default_ids = {"bos": 11, "eos": 11} if pre.has_default_bos else {"eos": 11}
    vocabulary = Vocabulary(fields, {} if kind == "gemma4" else default_ids)
    model = _model(vocabulary, name, pre)
    bos = vocabulary.id("bos") if pre.insists_on_bos else vocabulary.framing_id("bos", pre.adds_bos)
    spec = Spec(
        model,
        normalizers=pre.normalizers,
        splitters=(*pre.splitters, *_around_missing(model, pre), *[SpellBytes()] * (pre.spelling == "bytes")),
        framing=framings.each_text(bos, vocabulary.framing_id("eos", False)),
        decoders=_DECODERS[pre.spelling],
    )
    scheme = vocabulary.prepend_scheme(pre.prepend_scheme)
    if pre.spelling == "marked":
        spec = _with_markers(spec, scheme)
    elif scheme != "never":
        raise unsupported(fields, f"the pre-tokenizer {brief(name)} with the prepend scheme {brief(scheme)}")
    if kind == "whitespace":
        if pre.spelling == "marked" or pre.normalizers:
            raise unsupported(
                fields, f"the tokenizer model 'whitespace' with the pre-tokenizer {brief(name)}"
            )
        spec = _between_spaces(spec, vocabulary.flag("normalizer.lowercase", name != "whitespace"))
    return vocabulary, spec


def _model(vocabulary: Vocabulary, name: str, pre: PreTokenizer) -> MergeBpe:
    fields, vocab = vocabulary.fields, vocabulary.pieces.vocab
    lines = vocabulary.array("merges", str, default=[] if name == "kimi-k2" else None)
    halves = ((line[:1], *line[1:].partition(" ")) for line in lines)
    pairs = dict.fromkeys((first + rest, right) for first, rest, _, right in halves)  # a repeat has no effect
    model = MergeBpe(vocab, check_merges(pairs, vocab, fields.file), whole_words=pre.whole_words)
    if pre.whole_line_breaks:
        _require_whole_line_breaks(model, vocabulary)
    if pre.has_unknown:
        return replace(model, unknown=vocabulary.id("unknown"))
    has_bytes = pre.spelling != "bytes" and any(byte_token(byte) in vocab for byte in range(256))
    return replace(model, byte_fallback=has_bytes)


def _require_whole_line_breaks(model: MergeBpe, vocabulary: Vocabulary) -> None:
    """A model takes all words whole or none, so the merges themselves must join each of these runs."""
    found_first = {token.text for token in vocabulary.added if not token.special}
    runs = {text: id for text, id in model.vocab.items() if text[0] == "\n" and not text.strip("\n")}
    merges = tuple(pair for pair in model.merges if pair[0] in runs and pair[1] in runs)
    order = token_order(MergeBpe(runs, merges), runs)
    if unmade := {*order.halved, *order.unreachable} - found_first:
        raise unsupported(vocabulary.fields, f"the token {brief(min(unmade))}, which no merges make")


def _around_missing(model: MergeBpe, pre: PreTokenizer) -> tuple[PatternSplit, ...]:
    """llama.cpp drops a character that has no token, but unlike tokenizers does not merge across the hole."""
    if model.byte_fallback or model.unknown is not None:
        return ()
    if pre.spelling == "bytes":
        missing = _listed({chr(byte): byte for byte in range(128) if ALPHABET[byte] not in model.vocab})
        return (PatternSplit(Pattern(f"[{missing}]"), "removed"),) if missing else ()
    known = _listed(model.vocab)
    return (PatternSplit(Pattern(f"[^{known}]"), "removed"),) if known else ()


def _listed(vocab: Mapping[str, int]) -> str:
    """The tokens of one character, as the inside of a regex's class."""
    codes = {ord(text) for text in vocab if len(text) == 1}
    firsts, lasts = (sorted(code for code in codes if code + step not in codes) for step in (-1, 1))
    return "".join(rf"\x{{{first:X}}}-\x{{{last:X}}}" for first, last in zip(firsts, lasts, strict=True))


def _with_markers(spec: Spec, scheme: str) -> Spec:
    """With "always", each line gets a marker, and each marker starts a word."""
    if scheme == "first":
        return replace(spec, splitters=(Metaspace(prepend="first", split=False), *spec.splitters))
    escape = Replace(Pattern(" ", "literal"), MARKER)
    if scheme == "never":
        return replace(spec, normalizers=(escape,))
    prefix = Replace(Pattern(rf"(?<![^\n])(?=[^\n{MARKER}])"), MARKER)
    words = PatternSplit(Pattern(rf"{MARKER}[^\n{MARKER}]*"))
    return replace(spec, normalizers=(escape, prefix), splitters=(words, *spec.splitters[1:]))


def _between_spaces(spec: Spec, lowercase: bool) -> Spec:
    """llama.cpp lowercases a character to one character, so `İ` loses its dot."""
    steps = (Replace(Pattern("İ", "literal"), "i"), MapChars("lowercase")) if lowercase else ()
    return replace(spec, normalizers=steps, splitters=(SplitWhitespace(), *spec.splitters))
