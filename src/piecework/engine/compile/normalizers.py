"""Normalizers to native steps."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from piecework import unicode
from piecework.engine.compile.tables import number_table, pair_table, strings
from piecework.engine.parts import Part
from piecework.spec.steps import Normalizer, UnicodeForm
from piecework.unicode import forms

_ATTACHES, _DOUBTFUL, _DECOMPOSITION_SHIFT = 1 << 8, 1 << 9, 10


def normalizer_steps(steps: Iterable[Normalizer]) -> list[Part] | None:
    """None if any of them has no kernel."""
    parts = []
    for step in steps:
        match step:
            case UnicodeForm(form):
                parts.append(_unicode_form(form))
            case _:
                return None
    return parts


@cache
def _unicode_form(form: forms.Form) -> Part:
    compositions = forms.compositions() if form.endswith("C") else {}
    doubtful = forms.changing(form) | {second for _, second in compositions}
    decompositions = [b""]
    properties = {}
    for char in unicode.characters("normalizing"):
        flags = _ATTACHES * (char in forms.attaching(form)) | _DOUBTFUL * (char in doubtful)
        properties[char] = unicodedata.combining(char) | flags
        if (parts := unicodedata.normalize("NFKD" if "K" in form else "NFD", char)) != char:
            properties[char] |= len(decompositions) << _DECOMPOSITION_SHIFT
            decompositions.append(parts.encode())
    pairs = {(ord(first), ord(second)): ord(joined) for (first, second), joined in compositions.items()}
    return Part("UnicodeForm", number_table(properties, 0), strings(decompositions), pair_table(pairs))
