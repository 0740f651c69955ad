"""The libraries that define the right answers, each behind the one interface `Reference`.

Nothing here imports piecework. To add a library, subclass `Reference`.
"""

import base64
import hashlib
import json
import re
import unicodedata
from abc import ABC, abstractmethod
from functools import cached_property
from importlib.metadata import version
from itertools import accumulate, groupby, pairwise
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

    def _parts(self, text, parse_special):
        """(start, text, ID) of each special token in the text, and (start, text, None) of each gap."""
        at = 0
        for number, part in enumerate(self._finder.split(text) if parse_special else [text]):
            if part:
                yield at, part, self.special[part] if number % 2 else None
            at += len(part)

    @cached_property
    def _finder(self):
        return re.compile(f"({'|'.join(map(re.escape, sorted(self.special, key=len, reverse=True)))})")

    @cached_property
    def _openings(self):
        return re.compile("|".join({re.escape(token[:4]) for token in self.special}) or "(?!)")


class Tokenizers(Reference):
    """A tokenizer.json in Hugging Face's tokenizers."""

    def __init__(self, path, tokenizer=None):
        self.key = f"tokenizers {version('tokenizers')} {sha256(path.read_bytes())}"
        self._tokenizer = tokenizer or tokenizers.Tokenizer.from_file(str(path))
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
        self._plain = self._tokenizer
        if isinstance(self._tokenizer.model, tokenizers.models.Unigram):
            self._plain = self._without_special_pieces()
            self.key += " without special pieces"

    @classmethod
    def vocab_txt(cls, path, *, lowercase):
        reference = cls(path, tokenizers.BertWordPieceTokenizer(str(path), lowercase=lowercase)._tokenizer)
        reference.key += f" lowercase={lowercase}"
        return reference

    def _without_special_pieces(self):
        """A Unigram model would spell `</s>` out of plain text. No word has a space, so these never match."""
        document = json.loads(self._tokenizer.to_str())
        for id, entry in enumerate(document["model"]["vocab"]):
            if entry[0] in self.special and id != document["model"]["unk_id"]:
                entry[0] = f" {id} "
        return tokenizers.Tokenizer.from_str(json.dumps(document))

    def _for(self, parse_special):
        tokenizer = self._tokenizer if parse_special else self._plain
        tokenizer.encode_special_tokens = not parse_special
        return tokenizer

    def _find_missing_bytes(self):
        if not isinstance(self._tokenizer.decoder, tokenizers.decoders.ByteLevel):
            return set()
        model = self._tokenizer.model
        return {byte for letter, byte in byte_alphabet().items() if model.token_to_id(letter) is None}

    def encode_batch(self, texts, *, add_special=False, parse_special=False):
        rows = self._for(parse_special).encode_batch_fast(texts, add_special_tokens=add_special)
        return [row.ids for row in rows]

    def decode(self, ids, *, skip_special=False):
        if self._byte_tokens:
            ids = self._with_bad_bytes_replaced(ids, skip_special)
        return self._tokenizer.decode(ids, skip_special_tokens=skip_special)

    @cached_property
    def _byte_tokens(self):
        """The ID of each byte, if the decoder reads tokens such as `<0xE2>` and every byte has one."""
        decoder = self._tokenizer.decoder
        ids = [self._tokenizer.token_to_id(f"<0x{byte:02X}>") for byte in range(256)]
        return ids if decoder and b'"ByteFallback"' in decoder.__getstate__() and None not in ids else []

    def _with_bad_bytes_replaced(self, ids, skip_special):
        """One bad byte would cost the whole run of byte tokens, so each becomes the bytes of U+FFFD."""
        byte_of = {id: byte for byte, id in enumerate(self._byte_tokens)}
        skipped = set(self.special.values()) if skip_special else ()
        mended = []
        for are_bytes, run in groupby((id for id in ids if id not in skipped), byte_of.__contains__):
            if are_bytes:
                text = bytes(map(byte_of.get, run)).decode(errors="surrogateescape")
                run = [self._byte_tokens[byte] for byte in re.sub("[\udc80-\udcff]", "\ufffd", text).encode()]
            mended += run
        return mended

    def spans(self, text, *, add_special=False, parse_special=False):
        # A byte that the vocabulary lacks is dropped, and the rest of its word is placed that much too early.
        if self._missing_bytes.intersection(text.encode()):
            return None
        # A composed character is placed on its first source only, and reordered marks on each other's.
        normalizer = self._tokenizer.normalizer
        if isinstance(normalizer, tokenizers.normalizers.NFC) and normalizer.normalize_str(text) != text:
            return None
        if isinstance(normalizer, tokenizers.normalizers.Sequence) and self._joins_characters(text):
            return None
        if isinstance(normalizer, tokenizers.normalizers.BertNormalizer) and self._moves_own_mark(text):
            return None
        if isinstance(normalizer, tokenizers.normalizers.Precompiled) and self._misaligns(
            text, parse_special
        ):
            return None
        return self._for(parse_special).encode(text, add_special_tokens=add_special).offsets

    def _joins_characters(self, text):
        """Whether a chain that starts with NFC, as CLIP's does, composes any of the text."""
        first = next(iter(self._tokenizer.normalizer), None)
        return isinstance(first, tokenizers.normalizers.NFC) and first.normalize_str(text) != text

    def _moves_own_mark(self, text):
        """Whether stripping accents takes a character apart and reorders its marks. Ours covers them all."""
        normalizer, decompose = self._tokenizer.normalizer, tokenizers.normalizers.NFD().normalize_str
        return normalizer.normalize_str("é") == "e" and any(
            decompose(run[0]) != run[0] and decompose(run) != "".join(map(decompose, run))
            for run in regex.findall(r"\P{M}\p{M}+", text)
        )

    def _misaligns(self, text, parse_special):
        """A charsmap places a rewritten grapheme on its first character, an expansion covers a deletion
        after it, and a deletion at the start of a fragment moves all that follows.
        """
        rewrite = self._tokenizer.normalizer.normalize_str
        if rewrite(text) != "".join(map(rewrite, text)):
            return True
        if any(len(rewrite(one)) > 1 and not rewrite(following) for one, following in pairwise(text)):
            return True
        return any(not rewrite(part[0]) for _, part, _ in self._parts(text, parse_special))

    def may_hold_special(self, texts):
        if self._plain is not self._tokenizer:  # its model can also spell one out of normalized text
            firsts = {token[0] for token in self.special}
            normalized = (unicodedata.normalize("NFKD", text) for text in texts)
            return [at for at, text in enumerate(normalized) if any(first in text for first in firsts)]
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
            return _word_by_word(self._encoding, self._pattern, text)

    def decode(self, ids, *, skip_special=False):
        return self._encoding.decode([id for id in ids if not (skip_special and id in self._special_ids)])

    def spans(self, text, *, add_special=False, parse_special=False):
        tokens = self._encoding.decode_tokens_bytes(self.encode(text, parse_special=parse_special))
        return _spans_of_bytes(text, tokens, len(self._before) if add_special else 0)


def _word_by_word(encoding, pattern, text):
    """A huge run overflows the stack of tiktoken's regex engine. On ASCII, `regex` can stand in."""
    assert text.isascii(), "tiktoken failed on a text that `regex` might split otherwise"
    words = regex.findall(pattern, text, regex.VERSION1)  # which has `&&`
    return [id for word in words for id in encoding._encode_single_piece(word)]


def _spans_of_bytes(text, tokens, framing):
    if b"".join(tokens) != text.encode():  # tiktoken keeps no record of where it dropped unmatched text
        return None
    owner = [at for at, character in enumerate(text) for _ in character.encode()]
    edges = accumulate(map(len, tokens), initial=0)
    return [(0, 0)] * framing + [(owner[start], owner[end - 1] + 1) for start, end in pairwise(edges)]


class Tekken(Reference):
    """A tekken.json in mistral-common."""

    def __init__(self, path):
        from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
        from mistral_common.tokens.tokenizers.tekken import Tekkenizer

        self.key = f"mistral-common {version('mistral-common')} {sha256(path.read_bytes())}"
        self._tekken = Tekkenizer.from_file(path)
        self._keep = SpecialTokenPolicy.KEEP
        self.added = self.special = {
            self._tekken.id_to_piece(id): id for id in sorted(self._tekken.special_ids)
        }
        self.ids = list(range(self._tekken.n_words))

    def encode_batch(self, texts, *, add_special=False, parse_special=False):
        rows = [[self._tekken.bos_id] if add_special else [] for _ in texts]
        for row, text in zip(rows, texts, strict=True):
            for _, part, id in self._parts(text, parse_special):
                row += self._encode(part) if id is None else [id]
        return rows

    def _encode(self, text):
        try:
            return self._tekken.encode(text, bos=False, eos=False)
        except ValueError:
            encoding = self._tekken._model
            return [id + len(self.special) for id in _word_by_word(encoding, encoding._pat_str, text)]

    def decode(self, ids, *, skip_special=False):
        return self._tekken.decode(
            [id for id in ids if not (skip_special and id < len(self.special))], self._keep
        )

    def spans(self, text, *, add_special=False, parse_special=False):
        ids = self.encode(text, parse_special=parse_special)
        tokens = [self._tekken.id_to_byte_piece(id, self._keep) for id in ids]
        return _spans_of_bytes(text, tokens, int(add_special))


class SentencePiece(Reference):
    """A .model file in sentencepiece. It is framed with its BOS, or if it has none, with its EOS."""

    def __init__(self, path):
        import sentencepiece

        self.key = f"sentencepiece {version('sentencepiece')} {sha256(path.read_bytes())}"
        self._model = model = sentencepiece.SentencePieceProcessor(model_file=str(path))
        self.ids = list(range(len(model)))
        self.special = {
            model.id_to_piece(id): id for id in self.ids if model.is_control(id) or model.is_unknown(id)
        }
        message = sentencepiece_message(path.read_bytes())
        pieces, self._dummy_prefix = message.pieces, message.normalizer_spec.add_dummy_prefix
        defined = {each.piece: id for id, each in enumerate(pieces) if each.type == each.USER_DEFINED}
        self.added = self.special | defined
        bos, eos = model.bos_id(), model.eos_id()
        self._before, self._after = [bos] * (bos >= 0), [eos] * (bos < 0 <= eos)

    def encode_batch(self, texts, *, add_special=False, parse_special=False):
        rows = [[] for _ in texts]
        for row, text in zip(rows, texts, strict=True):
            for _, part, id in self._parts(text, parse_special):
                row += self._model.encode(part) if id is None else [id]
        return [self._before + row + self._after for row in rows] if add_special else rows

    def decode(self, ids, *, skip_special=False):
        if skip_special:
            return self._model.decode(list(ids))
        # It has no way to show control pieces, so they go where it says that they were.
        pieces = self._model.decode(list(ids), return_type="proto").pieces if len(ids) else ()
        return "".join(each.piece if self._model.is_control(each.id) else each.surface for each in pieces)

    def spans(self, text, *, add_special=False, parse_special=False):
        spans = []
        for at, part, id in self._parts(text, parse_special):
            placed = self._place(part) if id is None else [(0, len(part))]
            spans += [(at + start, at + end) for start, end in placed]
        return [(0, 0)] * len(self._before) + spans + [(0, 0)] * len(self._after) if add_special else spans

    def _place(self, text):
        """sentencepiece's own spans tile the text: of the tokens that share a character all but the last get
        nothing, and what it drops counts towards the token before. So each end is found from its alignment.
        """
        model = self._model
        normalized, origins = model.normalize(text, with_offsets=True)
        following = dict(pairwise(sorted({*origins, len(text)})))
        origin_of_byte = [at for char, at in zip(normalized, origins, strict=False) for _ in char.encode()]
        placed = model.encode(text, return_type="offset_mapping")
        done = 0
        for id, piece, (start, _) in zip(placed["ids"], placed["pieces"], placed["offsets"], strict=True):
            done += 1 if model.is_byte(id) else len(piece.encode())
            if self._dummy_prefix and done == len(piece.encode()) == len("▁".encode()):
                yield start, start + 1  # it stands for no text, and goes with the first character
                continue
            last = origin_of_byte[done - 1]
            rewrites = [model.normalize(text[last:end]) for end in range(last + 1, following[last] + 1)]
            yield start, last + 1 + rewrites.index(rewrites[-1])


def sentencepiece_message(data=b""):
    """A .model file, parsed with sentencepiece's own description of it."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    return ModelProto.FromString(data)
