"""The Unicode forms against tokenizers. With a vocabulary of bytes, IDs spell the normalized text."""

import random
import unicodedata

import pytest
from support import small
from tokenizers import normalizers

from piecework import unicode
from piecework.spec import Spec
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import MergeBpe
from piecework.spec.steps import SpellBytes, UnicodeForm
from piecework.unicode import forms

NEWER = "\u32ff\u1df6\U00011935\U00011930\U000105d2"
ITEMS = [
    *"aeA=\u0301\u0323\u0338\u0344\u0345\u0f73\u0f71\u093c\u0915\u0bc6\u0bbe\u1100\u1161\u11a8가각ẛÅﬁｶﾞ",
    *NEWER,
]


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_a_form_agrees_with_tokenizers(form, kernel):
    rng = random.Random(3)
    known = list(unicode.characters("normalizing"))
    marks = [char for char in known if unicodedata.combining(char)]
    chars = rng.sample(known, 1500) if kernel == "python" else known
    texts = [f"a{char}\u0323{char}{unicodedata.normalize('NFD', char)}" for char in chars]
    texts += [small.random_text(rng, [*ITEMS, "plain ASCII"], 12) for _ in range(3000)]
    texts += [rng.choice("aé가 ") + "".join(rng.choices(marks, k=40)) for _ in range(200)]
    model = MergeBpe({letter: byte for byte, letter in enumerate(ALPHABET)})
    tok = small.of_spec(Spec(model, normalizers=(UnicodeForm(form),), splitters=(SpellBytes(),)))
    reference = getattr(normalizers, form)()
    for text, ids in zip(texts, tok.encode_batch(texts).tolist(), strict=True):
        assert bytes(ids).decode() == reference.normalize_str(text), ascii(text)


@pytest.mark.parametrize("listed", [False, True])
def test_hangul_composes_in_pairs_whether_or_not_python_lists_its_parts(monkeypatch, listed):
    real = unicodedata.decomposition

    def decomposition(char):
        if not "가" <= char <= "힣":
            return real(char)
        return " ".join(f"{ord(part):04X}" for part in unicodedata.normalize("NFD", char)) if listed else ""

    monkeypatch.setattr(unicodedata, "decomposition", decomposition)
    pairs = forms.compositions.__wrapped__()
    assert pairs["\u1112", "\u1161"] == "하"
    assert pairs["하", "\u11ab"] == "한"
