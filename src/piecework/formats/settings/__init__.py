"""What a model's folder adds to its tokenizer file, following transformers' AutoTokenizer.

A tokenizer.json is whole, and gains only tokens. The other files leave their framing and their treatment of
spaces to a class in transformers, so the few classes that matter are described here.
"""

from dataclasses import replace
from typing import Literal

from piecework.errors import UnsupportedError
from piecework.formats import framings
from piecework.formats.json_fields import brief
from piecework.formats.kinds import Kind
from piecework.formats.settings.files import Settings
from piecework.formats.settings.tokens import with_tokens
from piecework.spec import AddedToken, Spec
from piecework.spec.decoders import ReadSentencePieces
from piecework.spec.patterns import GPT2, QWEN
from piecework.spec.steps import Metaspace, PrefixSpace, Split, UnicodeForm

__all__ = ["Settings", "apply_settings"]

# Other classes renumber these files' tokens, or prepare text in code of their own.
_CLASSES: dict[Kind, set[str]] = {
    "SentencePiece": {"", "Llama", "Gemma", "T5", "MT5"},
    "vocab.txt": {"", "Bert", "ConvBert", "DistilBert", "Electra", "LayoutLM", "MobileBert", "SqueezeBert"},
}
_MAX_SENTINELS = 1 << 16


def apply_settings(spec: Spec, kind: Kind, settings: Settings) -> Spec:
    name, config = settings.tokenizer_class, settings.config
    if name not in _CLASSES.get(kind, {name}):
        raise UnsupportedError(
            f"{config.file}: Piecework does not know what {brief(config.raw['tokenizer_class'])} does to a "
            f"{kind} file; pass the model's tokenizer.json, or that file in a folder of its own"
        )
    if kind == "SentencePiece" and name in ("T5", "MT5"):
        spec = _with_sentinels(spec, settings)
    spec = with_tokens(spec, kind, settings)
    if kind == "SentencePiece" and name == "Llama":
        spec = _as_llama(spec, settings)
    if kind == "vocab.json":
        spec = _as_byte_level(spec, settings)
    if kind != "tokenizer.json" and {"add_bos_token", "add_eos_token"} & config.raw.keys():
        bos = spec.roles.bos if config.get("add_bos_token", bool, False) else None
        eos = spec.roles.eos if config.get("add_eos_token", bool, False) else None
        if kind != "vocab.txt" and name not in ("T5", "MT5", "Roberta", "Bart"):  # theirs is fixed
            spec = replace(spec, framing=framings.each_text(bos, eos))
    return spec


def _with_sentinels(spec: Spec, settings: Settings) -> Spec:
    """T5 numbers them down from the last ID."""
    count = settings.config.get("extra_ids", int, 100)
    if not 0 <= count <= _MAX_SENTINELS:
        raise settings.config.error(f"has extra_ids={brief(count)}, which must be 0 to {_MAX_SENTINELS:,}")
    vocab = spec.model.vocab
    texts = [text for number in reversed(range(count)) if (text := f"<extra_id_{number}>") not in vocab]
    return replace(
        spec, added=(*spec.added, *(AddedToken(text, id) for id, text in enumerate(texts, len(vocab))))
    )


def _as_llama(spec: Spec, settings: Settings) -> Spec:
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


def _as_byte_level(spec: Spec, settings: Settings) -> Spec:
    name, vocab = settings.tokenizer_class, spec.model.vocab
    if name == "Qwen2" and spec.splitters[0] == Split(GPT2):
        spec = replace(spec, normalizers=(UnicodeForm("NFC"),), splitters=(Split(QWEN), *spec.splitters[1:]))
    if name in ("Roberta", "Bart") and "<s>" in vocab and "</s>" in vocab:
        spec = replace(spec, framing=framings.roberta(vocab["<s>"], vocab["</s>"]))
    if settings.config.get("add_prefix_space", bool, False):
        spec = replace(spec, splitters=(PrefixSpace(), *spec.splitters))
    return spec
