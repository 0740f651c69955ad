"""How a model's class and settings prepare text: its normalizers, its splitters and their decoders."""

from dataclasses import replace
from typing import Literal

from piecework.formats.kinds import Kind
from piecework.formats.scored_pieces import MARKER
from piecework.formats.settings.files import FolderSettings
from piecework.formats.vocab_txt import bert_normalizers
from piecework.spec import Spec, Trim
from piecework.spec.decoders import ReadBytes, ReadSentencePieces, ReplaceInTokens, StripTokens
from piecework.spec.models import MergeBpe
from piecework.spec.patterns import GPT2, Pattern
from piecework.spec.steps import (
    MapChars,
    Metaspace,
    PatternSplit,
    PrefixSpace,
    Replace,
    SpellBytes,
    SplitWhitespace,
    UnicodeForm,
)

PATTERNS = {"Qwen2": "qwen", "Qwen3_5": "qwen35"}
"""Of the classes for vocab.json + merges.txt. The others have GPT-2's."""
WORD_ENDS = {"CLIP": "</w>"}

_CLIP_WORDS = Pattern(
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)


def with_text_steps(spec: Spec, kind: Kind, settings: FolderSettings) -> Spec:
    name, config = settings.tokenizer_class, settings.config
    if kind == "SentencePiece" and name == "Llama":
        return _as_llama(spec, settings)
    if kind == "SentencePiece" and name == "Gemma":  # it has no dummy prefix, whatever the file says
        escape = Replace(Pattern(" ", "literal"), MARKER)
        return replace(spec, normalizers=(escape,), decoders=(ReadSentencePieces(dummy_space=False),))
    if kind == "vocab.json":
        return _as_clip(spec, settings) if name == "CLIP" else _as_byte_level(spec, settings)
    if kind != "tokenizer.json":
        return spec
    # A class builds these steps anew, so what the settings state wins over what the file does.
    if settings.class_reads == "vocab.json" and name != "CLIP":
        prefixed = config.optional("add_prefix_space", bool)
        return spec if prefixed is None else _with_prefix_space(spec, prefixed)
    lowercase = config.optional("do_lower_case", bool) if settings.class_reads == "vocab.txt" else None
    if lowercase is None or spec.splitters[:1] != (SplitWhitespace(),):
        return spec
    accents, chinese = (
        config.optional("strip_accents", bool),
        config.get("tokenize_chinese_chars", bool, True),
    )
    return replace(spec, normalizers=bert_normalizers(lowercase, accents, chinese))


def _as_llama(spec: Spec, settings: FolderSettings) -> Spec:
    """Unlike SentencePiece, it adds no marker to a text that starts with a space."""
    prepend: Literal["always", "first", "never"] = "never"
    if prefixed := settings.config.get("add_prefix_space", bool, True):
        prepend = "always" if settings.config.get("legacy", bool, False) else "first"
    return replace(
        spec,
        normalizers=(),
        splitters=(Metaspace(prepend=prepend, split=False),),
        decoders=(ReadSentencePieces(prefixed),),
    )


def _as_byte_level(spec: Spec, settings: FolderSettings) -> Spec:
    name, config = settings.tokenizer_class, settings.config
    prefixed = config.get("add_prefix_space", bool, name == "Blenderbot")
    if name in ("Qwen2", "Qwen3_5", "GPTNeoX"):
        spec = replace(spec, normalizers=(UnicodeForm("NFC"),))
    if name == "Roberta" and config.get("trim_offsets", bool, True):
        spec = replace(spec, trims=(Trim(keep_prefix_space=prefixed),))
    if name in PATTERNS:
        return _with_prefix_space(spec, prefixed)
    return replace(spec, splitters=(*[PrefixSpace()] * prefixed, *spec.splitters))


def _with_prefix_space(spec: Spec, prefixed: bool) -> Spec:
    """It belongs to tokenizers' ByteLevel step, and so follows any pattern but GPT-2's."""
    steps = [step for step in spec.splitters if step != PrefixSpace()]
    if (steps != list(spec.splitters)) == prefixed or steps[-1:] != [SpellBytes()]:
        return spec
    if prefixed:
        steps.insert(-2 if steps[-2:-1] == [PatternSplit(GPT2)] else -1, PrefixSpace())
    trims = tuple(Trim(keep_prefix_space=prefixed) for _ in spec.trims)
    return replace(spec, splitters=tuple(steps), trims=trims)


def _as_clip(spec: Spec, settings: FolderSettings) -> Spec:
    unknown = spec.model.vocab.get(settings.token("unk_token", ""))
    word_end = Pattern(WORD_ENDS["CLIP"], "literal")
    return replace(
        spec,
        model=replace(spec.model, unknown=unknown) if isinstance(spec.model, MergeBpe) else spec.model,
        normalizers=(UnicodeForm("NFC"), Replace(Pattern(r"\s+"), " "), MapChars("lowercase")),
        splitters=(PatternSplit(_CLIP_WORDS, "removed", invert=True), *spec.splitters),
        decoders=(ReadBytes(), ReplaceInTokens(word_end, " "), StripTokens(" ", right=1)),
    )
