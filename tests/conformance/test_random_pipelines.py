"""Randomly assembled pipelines against tokenizers: IDs, framing, decoded text, spans and explanations.

Spans and decoded text are compared except in the cases that docs/differences.md lists.
"""

import random
import re
from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import small
from support.pipelines import MODELS, random_document, random_texts, steps_of
from tokenizers.normalizers import NFD

REGROUPING = ("Fuse", "ByteLevel", "ByteFallback", "CTC")


class Case:
    def __init__(self, seed, model):
        self.rng = random.Random(f"{model} {seed}")
        self.document = random_document(self.rng, model)
        self.tok = small.of_document(self.document)
        self.reference = small.reference_of(self.document)
        self.normalizers = [
            (step, alone("normalizer", step)) for step in steps_of(self.document, "normalizer")
        ]
        self.decoders = steps_of(self.document, "decoder")
        self.untrimmed = small.reference_of(self.document | {"post_processor": None})
        self.compared = Counter()

    def check(self):
        assert self.tok.vocab_size == self.reference.get_vocab_size()
        texts = random_texts(self.rng, self.document, 12)
        for text in texts:
            self.check_text(text, *(self.rng.random() < 0.5 for _ in range(2)))
        self.reference.encode_special_tokens = False
        expected = [row.ids for row in self.reference.encode_batch(texts, add_special_tokens=False)]
        assert self.tok.encode_batch(texts, parse_special=True).tolist() == expected
        self.check_pair(*texts[:2])
        self.check_decoding(self.rng.choices(range(self.tok.vocab_size), k=6))

    def check_text(self, text, add_special, parse_special):
        self.reference.encode_special_tokens = not parse_special
        expected = self.reference.encode(text, add_special_tokens=add_special)
        options = {"add_special": add_special, "parse_special": parse_special}
        pieces = self.tok.pieces(text, **options)
        assert self.tok.encode(text, **options) == expected.ids, ascii(text)
        assert [piece.id for piece in pieces] == expected.ids, ascii(text)
        assert list(self.tok.explain(text, **options).ids) == expected.ids, ascii(text)
        assert all(0 <= piece.start <= piece.end <= len(text) for piece in pieces), ascii(text)
        if self.places_soundly(text, parse_special):
            self.compared["spans"] += 1
            assert [(piece.start, piece.end) for piece in pieces] == expected.offsets, ascii(text)
        self.check_decoding(expected.ids)
        self.compared["IDs"] += 1

    def check_pair(self, first, second):
        expected = self.reference.encode(first, second)
        batch = self.tok.encode_batch([first], pairs=[second], add_special=True, parse_special=True)
        assert batch.tolist() == [expected.ids]
        assert batch.type_ids.tolist() == expected.type_ids

    def check_decoding(self, ids):
        special = set(self.tok.special_tokens.values())
        for skip in (False, True):
            kept = [id for id in ids if not (skip and id in special)]
            if self.decodes_soundly(kept):
                assert self.tok.decode(ids, skip_special=skip) == self.reference.decode(kept, False), ids
                self.compared["texts"] += 1

    def places_soundly(self, text, parse_special):
        return self.normalizes_in_place(text) and self.covers_soundly(text, parse_special)

    def normalizes_in_place(self, text):
        """Whether each normalizer treats each character by itself, and no charsmap deletes one."""
        for step, normalizer in self.normalizers:
            whole, each = normalizer.normalize_str(text), list(map(normalizer.normalize_str, text))
            if step["type"] == "Precompiled" and not all(each):
                return False
            if step["type"] not in ("Strip", "Prepend") and whole != "".join(each):
                return False
            if step["type"] == "BertNormalizer" and reorders_marks(text):
                return False
            if step["type"] == "Replace" and re.search(r"\w\w|\s\s", text) and "Regex" in step["pattern"]:
                return False
            text = whole
        return True

    def covers_soundly(self, text, parse_special):
        """Whether the model drops nothing and spells no run in bytes, and trimming takes only whitespace."""
        model = self.document["model"]
        self.untrimmed.encode_special_tokens = not parse_special
        plain = self.untrimmed.encode(text)
        if model.get("byte_fallback") and any(self.tok.id_to_token(id).startswith("<0x") for id in plain.ids):
            return False
        if (
            model["type"] == "BPE"
            and not model.get("unk_token")
            and self.drops_characters(text, parse_special)
        ):
            return False
        trimmed = self.reference.encode(text, add_special_tokens=False).offsets
        lost = (text[a:c] + text[d:b] for (a, b), (c, d) in zip(plain.offsets, trimmed, strict=True))
        return not "".join(lost).strip()

    def drops_characters(self, text, parse_special):
        vocab = self.document["model"]["vocab"]
        if "<unk>" not in vocab:
            return False
        model = self.document["model"] | {"unk_token": "<unk>"}
        return (
            vocab["<unk>"]
            in small.reference_of(self.document | {"model": model}, parse_special).encode(text).ids
        )

    def decodes_soundly(self, ids):
        tokens = list(map(self.reference.id_to_token, ids))
        added = {self.reference.id_to_token(id) for id in self.reference.get_added_tokens_decoder()}
        for place, step in enumerate(self.decoders):
            before, after = self.decoders[:place], self.decoders[place + 1 :]
            match step["type"]:
                case "ByteLevel" if any(decoded([step], [token]) != token for token in added & set(tokens)):
                    return False
                case "ByteLevel" if after and "\ufffd" in decoded([*before, step], tokens):
                    return False
                case "ByteFallback" if any(map(loses_characters, byte_runs(tokens))):
                    return False
                case "Metaspace" if step["prepend_scheme"] != "never" and tokens:
                    regrouped = any(earlier["type"] in REGROUPING for earlier in before)
                    if step["replacement"] in decoded(before, tokens if regrouped else tokens[:1])[1:]:
                        return False
        return True


def alone(part, step):
    """A step as tokenizers runs it."""
    return getattr(
        small.reference_of({"model": {"type": "BPE", "vocab": {}, "merges": []}, part: step}), part
    )


def decoded(steps, tokens):
    return alone("decoder", {"type": "Sequence", "decoders": steps}).decode(tokens)


def reorders_marks(text):
    """BertNormalizer may reorder marks and then remove them, which its result does not show."""
    decompose = NFD().normalize_str
    visible = "".join(filter(str.isprintable, text)).replace("\ufffd", "")
    return decompose(visible) != "".join(map(decompose, visible))


def byte_runs(tokens):
    runs = groupby(tokens, lambda token: token.startswith("<0x"))
    return [bytes(int(token[3:5], 16) for token in run) for are_bytes, run in runs if are_bytes]


def loses_characters(run):
    """tokenizers gives up on a whole run of byte tokens if any byte in it is bad."""
    return 0 < len(run.decode(errors="ignore").encode()) < len(run)


@pytest.mark.parametrize("model", MODELS)
def test_a_random_pipeline_agrees_with_tokenizers(model, kernel):
    compared = Counter()

    @settings(max_examples=20 if kernel == "python" else 6)  # compiling takes far longer than checking
    @given(seed=st.integers(0, 2**32))
    def agrees(seed):
        case = Case(f"{kernel} {seed}", model)
        case.check()
        compared.update(case.compared)

    agrees()
    assert compared["spans"] > compared["IDs"] / 3
    assert compared["texts"] > compared["IDs"]
