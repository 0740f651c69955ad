"""What a model's folder adds to its tokenizer file, following transformers' AutoTokenizer.

A tokenizer.json is whole, and changes only where the settings state something else. The other files leave
their framing and their treatment of text to a class in transformers, so an unknown class is refused.
"""

from dataclasses import replace

from piecework.errors import Remedy, UnsupportedError
from piecework.formats.json_fields import brief
from piecework.formats.kinds import Kind
from piecework.formats.settings import kimi
from piecework.formats.settings.files import LEFT_TO_A_CLASS, FolderSettings
from piecework.formats.settings.framing import framing_of
from piecework.formats.settings.text import with_text_steps
from piecework.formats.settings.tokens import with_tokens
from piecework.spec import AddedToken, Spec

__all__ = ["FolderSettings", "apply_settings", "require_known_class"]

_MAX_SENTINELS = 1 << 16


def require_known_class(kind: Kind, settings: FolderSettings) -> None:
    if kind in LEFT_TO_A_CLASS and settings.tokenizer_class and settings.class_reads != kind:
        other = Remedy("put that file in a folder of its own")
        if kind == "vocab.json":
            other = Remedy("do without the class's framing, and name a split pattern with", "pattern")
        raise UnsupportedError(
            f"{settings.class_file}: Piecework does not know what {settings.class_label} does to a "
            f"{kind} file",
            "pass the model's tokenizer.json",
            other,
        )


def apply_settings(spec: Spec, kind: Kind, settings: FolderSettings) -> Spec:
    if kind == "tiktoken ranks" and kimi.is_kimi(settings):
        spec = with_tokens(kimi.with_reserved_tokens(spec, settings), kind, settings)
        return kimi.as_tiktoken_finds_them(spec)
    if kind == "SentencePiece" and settings.tokenizer_class == "T5":
        spec = _with_sentinels(spec, settings)
    spec = with_tokens(with_text_steps(spec, kind, settings), kind, settings)
    return replace(spec, framing=framing_of(spec, kind, settings))


def _with_sentinels(spec: Spec, settings: FolderSettings) -> Spec:
    """T5 numbers them down from the last ID."""
    count = settings.config.get("extra_ids", int, 100)
    if not 0 <= count <= _MAX_SENTINELS:
        raise settings.config.error(f"has extra_ids={brief(count)}, which must be 0 to {_MAX_SENTINELS:,}")
    vocab = spec.model.vocab
    texts = [text for number in reversed(range(count)) if (text := f"<extra_id_{number}>") not in vocab]
    return replace(
        spec, added=(*spec.added, *(AddedToken(text, id) for id, text in enumerate(texts, len(vocab))))
    )
