"""The "added_tokens" list."""

from collections.abc import Iterable

from piecework.formats.checks import check_id
from piecework.formats.json_fields import Fields, brief
from piecework.spec import AddedToken
from piecework.spec.models import Model, Unigram
from piecework.spec.packed import ids_of


def read_added_tokens(entries: Iterable[Fields], model: Model) -> tuple[AddedToken, ...]:
    """Like tokenizers, this disregards the stated IDs: a token has the model's ID, or the next one."""
    tokens: dict[str, AddedToken] = {}
    taken = ids_of(model.vocab)
    next_id = len(model.scores if isinstance(model, Unigram) else model.vocab)
    for entry in entries:
        text = entry.get("content", str)
        check_id(entry.get("id", int), text, entry.place)
        if not text:
            continue
        earlier = tokens.get(text)
        id = earlier.id if earlier else model.vocab.get(text)
        if id is None:
            id, next_id = check_id(next_id, text, entry.place), next_id + 1
            if id in taken:
                raise entry.error(f"would give {brief(text)} the ID {id}, which the vocabulary already uses")
        special = entry.get("special", bool, False)
        tokens[text] = AddedToken(
            text,
            id,
            special=special or bool(earlier and earlier.special),
            normalized=entry.get("normalized", bool, not special),
            lstrip=entry.get("lstrip", bool, False),
            rstrip=entry.get("rstrip", bool, False),
            single_word=entry.get("single_word", bool, False),
        )
    return tuple(tokens.values())
