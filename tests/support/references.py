"""The libraries that define the right answers, each behind the one interface `Reference`.

Nothing here imports piecework. To add a library, subclass `Reference`.
"""

import base64
import hashlib
import re
from abc import ABC, abstractmethod
from functools import cached_property
from importlib.metadata import version
from itertools import accumulate, pairwise
from unittest import mock

import regex
import tiktoken
import tokenizers
from fetch_data import byte_alphabet
from tiktoken_ext import openai_public


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def repaired(text):
    """Surrogate pairs joined and lone ones replaced, as tiktoken does. Other references refuse both."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def read_ranks(path):
    lines = map(bytes.split, path.read_bytes().splitlines())
    return {base64.b64decode(token): int(rank) for token, rank in lines}


class Reference(ABC):
    """One tokenizer in its reference library. Texts hold no surrogates: pass them through `repaired`."""

    key: str
    """Names all that decides the IDs while `parse_special` is off, the library's version included."""
    special: dict[str, int]
    added: dict[str, int]
    """The tokens that are found in the text before the model sees it, special or not."""
    ids: list[int]
    """Every ID that decodes to one certain text, in order."""

    @abstractmethod
    def encode_batch(self, texts, *, add_special=False, parse_special=False):
        """A list of IDs for each text."""

    @abstractmethod
    def decode(self, ids, *, skip_special=False):
        """The text that the IDs stand for."""

    @abstractmethod
    def spans(self, text, *, add_special=False, parse_special=False):
        """Each token's (start, end) in code points, or None where this library is known to misplace them."""

    def encode(self, text, **options):
        return self.encode_batch([text], **options)[0]

    def framing(self):
        """The IDs that `add_special` puts before a text, and those it puts after."""
        bare, framed = self.encode("a"), self.encode("a", add_special=True)
        start = framed.index(bare[0])
        return framed[:start], framed[start + len(bare) :]

    def may_hold_special(self, texts):
        """The positions of the texts whose IDs `parse_special` might change."""
        return [at for at, text in enumerate(texts) if self._openings.search(text)]

    @cached_property
    def _openings(self):
        return re.compile("|".join({re.escape(token[:4]) for token in self.special}) or "(?!)")


class Tokenizers(Reference):
    """A tokenizer.json in Hugging Face's tokenizers."""

    def __init__(self, path):
        self.key = f"tokenizers {version('tokenizers')} {sha256(path.read_bytes())}"
        self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        added = self._tokenizer.get_added_tokens_decoder()
        self.added = {token.content: id for id, token in sorted(added.items())}
        self.special = {token.content: id for id, token in sorted(added.items()) if token.special}
        self.ids = sorted(set(self._tokenizer.get_vocab().values()))
        self._normalizes_special = self._tokenizer.normalizer is not None and any(
            token.special and token.normalized for token in added.values()
        )
        self._missing_bytes = self._find_missing_bytes()

    def _find_missing_bytes(self):
        if not isinstance(self._tokenizer.decoder, tokenizers.decoders.ByteLevel):
            return set()
        model = self._tokenizer.model
        return {byte for letter, byte in byte_alphabet().items() if model.token_to_id(letter) is None}

    def encode_batch(self, texts, *, add_special=False, parse_special=False):
        self._tokenizer.encode_special_tokens = not parse_special
        return [row.ids for row in self._tokenizer.encode_batch_fast(texts, add_special_tokens=add_special)]

    def decode(self, ids, *, skip_special=False):
        return self._tokenizer.decode(ids, skip_special_tokens=skip_special)

    def spans(self, text, *, add_special=False, parse_special=False):
        # A byte that the vocabulary lacks is dropped, and the rest of its word is placed that much too early.
        if self._missing_bytes.intersection(text.encode()):
            return None
        # A composed character is placed on its first source only, and reordered marks on each other's.
        normalizer = self._tokenizer.normalizer
        if isinstance(normalizer, tokenizers.normalizers.NFC) and normalizer.normalize_str(text) != text:
            return None
        self._tokenizer.encode_special_tokens = not parse_special
        return self._tokenizer.encode(text, add_special_tokens=add_special).offsets

    def may_hold_special(self, texts):
        return list(range(len(texts))) if self._normalizes_special else super().may_hold_special(texts)


class Tiktoken(Reference):
    """A rank file in tiktoken. `first` names the special token that the maker puts before a text."""

    def __init__(self, path, pattern, special, first=None):
        ranks = read_ranks(path)
        self.key = f"tiktoken {version('tiktoken')} {sha256(path.read_bytes())} {pattern}"
        self.added = self.special = special
        self._special_ids = set(special.values())
        # Where two special tokens share an ID, tiktoken decodes it to either, by hash order.
        shared = {a for a, b in pairwise(sorted(special.values())) if a == b}
        self.ids = sorted({*ranks.values(), *self._special_ids} - shared)
        self._pattern = pattern
        self._before = [special[first]] if first else []
        self._encoding = tiktoken.Encoding(
            path.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens=special
        )

    @classmethod
    def openai(cls, name, path):
        """tiktoken's own definition of an encoding, with `path` in place of its download."""

        def check(url, expected_hash):
            assert sha256(path.read_bytes()) == expected_hash, f"{path} is not {url}; delete it"

        with mock.patch.object(openai_public, "load_tiktoken_bpe", check):
            definition = openai_public.ENCODING_CONSTRUCTORS[name]()
        return cls(path, definition["pat_str"], definition["special_tokens"])

    def encode_batch(self, texts, *, add_special=False, parse_special=False):
        before = self._before if add_special else []
        special = set(self.may_hold_special(texts) if parse_special else ())
        return [before + self._encode(text, at in special) for at, text in enumerate(texts)]

    def _encode(self, text, parse_special):
        if parse_special:
            return self._encoding.encode(text, allowed_special="all")
        try:
            return self._encoding.encode(text, disallowed_special=())
        except ValueError:
            # A huge run overflows the stack of tiktoken's regex engine. On ASCII, `regex` can stand in.
            if not text.isascii():
                raise
            words = regex.findall(self._pattern, text)
            return [id for word in words for id in self._encoding._encode_single_piece(word)]

    def decode(self, ids, *, skip_special=False):
        return self._encoding.decode([id for id in ids if not (skip_special and id in self._special_ids)])

    def spans(self, text, *, add_special=False, parse_special=False):
        tokens = self._encoding.decode_tokens_bytes(self.encode(text, parse_special=parse_special))
        if b"".join(tokens) != text.encode():  # it keeps no record of where it dropped unmatched text
            return None
        owner = [at for at, character in enumerate(text) for _ in character.encode()]
        edges = accumulate(map(len, tokens), initial=0)
        framing = [(0, 0)] * len(self._before) if add_special else []
        return framing + [(owner[start], owner[end - 1] + 1) for start, end in pairwise(edges)]
