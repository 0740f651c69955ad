"""Normalizers. Each says what it would edit, and `Fragment` keeps the alignment."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from piecework.spec.steps import Normalizer, UnicodeForm
from piecework.stages.fragment import Edit, Fragment
from piecework.unicode import forms

_SURROGATES = re.compile("[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]")


def without_surrogates(text: str) -> Fragment:
    """As in tiktoken, a surrogate pair becomes its character and a lone surrogate U+FFFD."""
    return Fragment(text).edited(
        (*found.span(), found[0].encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"))
        for found in _SURROGATES.finditer(text)
    )


def normalize(steps: Iterable[Normalizer], fragment: Fragment) -> Fragment:
    for step in steps:
        fragment = fragment.edited(_edits(step, fragment.text))
    return fragment


def _edits(step: Normalizer, text: str) -> Iterable[Edit]:
    match step:
        case UnicodeForm(form):
            return _form_edits(form, text)


def _form_edits(form: forms.Form, text: str) -> Iterator[Edit]:
    if unicodedata.is_normalized(form, text):
        return
    for cluster in forms.clusters(form).finditer(text):
        old, new = cluster[0], forms.normalize(form, cluster[0])
        if new == old:
            continue
        # Characters that stay in place at either end keep their own spans.
        start, end = cluster.span()
        most = min(len(old), len(new)) - 1
        head = next((i for i in range(most) if old[i] != new[i]), most)
        tail = next((i for i in range(most - head) if old[-1 - i] != new[-1 - i]), most - head)
        yield start + head, end - tail, new[head : len(new) - tail]
