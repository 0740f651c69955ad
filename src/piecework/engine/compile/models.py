"""A model to the last step of a chain."""

from array import array

from piecework.engine.compile.byte_bpe import byte_bpe
from piecework.engine.compile.char_bpe import char_bpe
from piecework.engine.compile.tables import fallback
from piecework.engine.compile.vocab import token_trie, tokens_of
from piecework.engine.components import Component
from piecework.spec.models import MergeBpe, Model, RankBpe, ScoreBpe, Unigram, WordLevel, WordPiece
from piecework.stages.tokens import visible

_MOST_CHARS = 1 << 32


def model_step(model: Model, on_bytes: bool) -> Component | None:
    """None if it has no kernel. A "ByteBpe" takes raw bytes, so it replaces the SpellBytes before it."""
    match model:
        case RankBpe() | MergeBpe(prefix="", suffix="", byte_fallback=False) if on_bytes:
            return byte_bpe(model)
        case MergeBpe() | ScoreBpe():
            return char_bpe(model)
        case Unigram():
            kind, code = ("Unigram32", "f") if model.single_precision else ("Unigram64", "d")
            scores = array(code, model.scores).tobytes()
            tokens = token_trie(visible(model.vocab, model.hidden))
            return Component(kind, tokens, scores, model.unknown_score, fallback(model, model.byte_fallback))
        case WordPiece(vocab, _, prefix, longest_word):
            longest = min(longest_word, _MOST_CHARS)
            return Component(
                "WordPiece", token_trie(vocab), token_trie(vocab, prefix), longest, fallback(model)
            )
        case WordLevel(vocab):
            return Component("WordLevel", tokens_of(vocab).words, fallback(model))
        case _:
            return None
