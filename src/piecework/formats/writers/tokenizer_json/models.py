"""The "model" object, and the entries of "added_tokens"."""

import math

from piecework.formats.tokenizer_json.models import as_tokenizers_reads
from piecework.formats.writers.tokenizer_json.steps import Json
from piecework.spec import AddedToken
from piecework.spec.models import MergeBpe, Model, Unigram, WordLevel, WordPiece


def added_token(token: AddedToken) -> Json:
    return {
        "content": token.text,
        "single_word": token.single_word,
        "lstrip": token.lstrip,
        "rstrip": token.rstrip,
        "normalized": token.normalized,
        "special": token.special,
    }


def model_object(model: Model) -> Json:
    vocab = dict(sorted(model.vocab.items(), key=lambda item: item[1]))
    match model:
        case MergeBpe():
            return {
                "type": "BPE",
                "dropout": None,
                "unk_token": None if model.unknown is None else _unknown_token(vocab, model.unknown),
                "continuing_subword_prefix": model.prefix or None,
                "end_of_word_suffix": model.suffix or None,
                "fuse_unk": model.fuse_unknown,
                "byte_fallback": model.byte_fallback,
                "ignore_merges": model.whole_words,
                "vocab": vocab,
                "merges": model.merges,
            }
        case Unigram():
            return {
                "type": "Unigram",
                "unk_id": model.unknown,
                "byte_fallback": model.byte_fallback,
                "vocab": _scored_tokens(model),
            }
        case WordPiece():
            return {
                "type": "WordPiece",
                "unk_token": _unknown_token(vocab, model.unknown),
                "continuing_subword_prefix": model.prefix,
                "max_input_chars_per_word": model.longest_word,
                "vocab": vocab,
            }
        case WordLevel():
            return {"type": "WordLevel", "unk_token": _unknown_token(vocab, model.unknown), "vocab": vocab}
    raise TypeError(f"{type(model).__name__} must be restated first")


def spelling_of(score: float) -> float | None:
    """The number to write for tokenizers to read `score`, which it may miss by a bit. Not all have one."""
    below = above = score = float(score)
    for _ in range(4):
        for candidate in (below, above):
            if math.isfinite(candidate) and as_tokenizers_reads(candidate) == score:
                return candidate
        below, above = math.nextafter(below, -math.inf), math.nextafter(above, math.inf)
    return None


def _scored_tokens(model: Unigram) -> list[tuple[str, float]]:
    """IDs are places in this list. Of two entries alike the later wins, which leaves an ID unused."""
    tokens = {id: token for token, id in model.vocab.items()}
    last = max(tokens, default=-1)
    return [
        (tokens.get(id, tokens[last]), spelling_of(score) or float(score))
        for id, score in enumerate(model.scores[: last + 1])
    ]


def _unknown_token(vocab: dict[str, int], unknown: int | None) -> str:
    """Where a name is required, one that is not in the vocabulary says that there is no such token."""
    absent = "[UNK]"
    while absent in vocab:
        absent += "_"
    return next((token for token, id in vocab.items() if id == unknown), absent)
