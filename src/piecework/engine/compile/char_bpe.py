"""A BPE model on characters to the tables of native/models/char_bpe.hpp."""

from collections.abc import Mapping

from piecework.engine.compile.merges import merges_of
from piecework.engine.compile.tables import NONE, fallback, number_table, strings, word_table
from piecework.engine.compile.vocab import tokens_of
from piecework.engine.components import Component
from piecework.spec.models import MergeBpe, ScoreBpe, byte_token
from piecework.spec.packed import characters_of, packed_merges
from piecework.stages.tokens import visible


def char_bpe(model: MergeBpe | ScoreBpe) -> Component | None:
    if not (_merges_by_id(model) if isinstance(model, ScoreBpe) else _merges_lengthen(model)):
        return None
    rules = model if isinstance(model, MergeBpe) else MergeBpe(visible(model.vocab, model.hidden))
    vocab, prefix, suffix = rules.vocab, rules.prefix, rules.suffix
    merges = merges_of(model)
    tokens = tokens_of(vocab)
    char_ids = {
        affixes: _char_ids(vocab, *affixes)
        for affixes in {("", ""), (prefix, ""), ("", suffix), (prefix, suffix)}
    }
    tables = {affixes: number_table(ids, NONE) for affixes, ids in char_ids.items()}
    if not prefix and not suffix:
        merges = merges.pruned(merges.last_pairs(tokens, char_ids["", ""]), _stand_ins(model))
    return Component(
        "CharBpe",
        merges.part(),
        tokens.words if rules.whole_words else word_table(strings([]), b""),
        [tables[before, after] for after in ("", suffix) for before in ("", prefix)],
        prefix.encode(),
        suffix.encode(),
        fallback(model, model.byte_fallback),
    )


def _char_ids(vocab: Mapping[str, int], prefix: str, suffix: str) -> dict[str, int]:
    if not prefix and not suffix:
        return characters_of(vocab)
    size = len(prefix) + 1 + len(suffix)
    fitting = (
        token for token in vocab if len(token) == size and token.startswith(prefix) and token.endswith(suffix)
    )
    return {token[len(prefix)]: vocab[token] for token in fitting}


def _stand_ins(model: MergeBpe | ScoreBpe) -> set[int | None]:
    return {model.unknown, *(model.vocab.get(byte_token(byte)) for byte in range(256) if model.byte_fallback)}


def _merges_by_id(model: ScoreBpe) -> bool:
    """SentencePiece merges spellings. IDs do as well if no merge can involve a character that has none."""
    vocab = visible(model.vocab, model.hidden)
    stand_ins = _stand_ins(model)
    return not model.unused and stand_ins <= set(model.hidden) and set("".join(vocab)) <= vocab.keys()


def _merges_lengthen(model: MergeBpe) -> bool:
    """If one does not, tokenizers may apply it at the rank of a pair that has since gone."""
    return bool(packed_merges(model)) or all(len(right) > len(model.prefix) for _, right in model.merges)
