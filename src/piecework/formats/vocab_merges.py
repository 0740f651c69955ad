"""GPT-2's pair of files: a JSON object from token to ID, and the merges in order, one a line.

The pair records nothing else. Without a pattern from the caller it is read as tokenizers reads it, with
GPT-2's pattern and no framing, unless its merges show that it was trained with another.
"""

import re
from collections.abc import Iterator, Mapping

from piecework.errors import FormatError, InputError, UnsupportedError
from piecework.formats.checks import check_merges, check_vocab
from piecework.formats.kinds import DAMAGED
from piecework.formats.source import File
from piecework.formats.split_option import NAME_A_PATTERN, split_for
from piecework.spec import AddedToken, Spec
from piecework.spec.alphabet import spell, unspell
from piecework.spec.decoders import ReadBytes
from piecework.spec.models import MergeBpe
from piecework.spec.steps import SpellBytes

_MARKERS = ("<|endoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>")
_SPACES = spell(b" \t\r\n")  # code models append runs of these to a finished vocabulary
_FEW_ORPHANS = 16
_LONGEST_ORPHAN = 64  # keeps the search linear in the size of the file
_SYMBOL = r"[!-/:-@\[-`{-~]"
_ACROSS_GPT2_WORDS = re.compile(
    rf"[!-~][{_SPACES}]|[A-Za-z][0-9]|[0-9][A-Za-z]|[A-Za-z0-9]{_SYMBOL}|(?!'){_SYMBOL}[A-Za-z0-9]"
)
"""Neighbours in ASCII that GPT-2's pattern always parts."""


def read_vocab_merges(
    document: object, vocab_name: str, merges_file: File, *, pattern: str | None, suffix: str = ""
) -> Spec:
    """`suffix` marks the ends of words, as in CLIP."""
    split = split_for("gpt2" if pattern is None else pattern)
    vocab = check_vocab(document, vocab_name)
    pairs = list(_read_pairs(merges_file))
    if not suffix:
        _require_byte_level(vocab, pairs, vocab_name)
    if pattern is None:
        _require_gpt2_words(pairs, merges_file.name)
    merges = check_merges(pairs, vocab, merges_file.name)
    _require_every_merge(vocab, merges, merges_file.name)
    markers = sorted((vocab[marker], marker) for marker in _MARKERS if marker in vocab)
    return Spec(
        MergeBpe(vocab, merges, suffix=suffix),
        added=tuple(AddedToken(marker, id) for id, marker in markers),
        splitters=(split, SpellBytes()),
        decoders=(ReadBytes(),),
    )


def _read_pairs(file: File) -> Iterator[tuple[str, str]]:
    try:
        text = file.data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FormatError(f"{file.name} is not UTF-8 at byte {error.start:,}; {DAMAGED}") from error
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        if not line or line.startswith("#version"):
            continue
        left, _, right = line.partition(" ")
        if not left or not right or " " in right:
            raise FormatError(
                f"{file.name}:{number}: {line[:40]!r} is not two tokens with a space between; {DAMAGED}"
            )
        yield left, right


def _require_byte_level(vocab: Mapping[str, int], pairs: list[tuple[str, str]], name: str) -> None:
    """Character BPE comes in the same two files, and would load into wrong IDs."""
    if "a</w>" in vocab:
        sign = "marks the ends of words with '</w>'"
    elif spell(b" ") not in vocab or unspell("".join(map("".join, pairs))) is None:
        sign = "is not spelled in GPT-2's byte alphabet"
    else:
        return
    raise UnsupportedError(
        f"{name} {sign}, but vocab.json + merges.txt is read only as GPT-2's kind of BPE, or with its "
        "settings as CLIP's; pass the model's tokenizer.json"
    )


def _require_gpt2_words(pairs: list[tuple[str, str]], name: str) -> None:
    for number, (left, right) in enumerate(pairs, 1):
        if _ACROSS_GPT2_WORDS.match(left[-1] + right[0]):
            raise InputError(
                f"{name} records no split pattern, and merge {number} ({left[:20]!r} + {right[:20]!r}) "
                "rules out GPT-2's",
                NAME_A_PATTERN,
                "put its tokenizer_config.json beside it",
            )


def _require_every_merge(vocab: Mapping[str, int], merges: tuple[tuple[str, str], ...], name: str) -> None:
    """A merges.txt cut at the end of a line is well formed; only the tokens it no longer makes give it away.

    Tokens that were added by hand are made by no merge either, but few of those are two tokens joined.
    """
    made = {left + right for left, right in merges}
    last = vocab["".join(merges[-1])] if merges else -1

    def is_orphan(token: str) -> bool:
        cuts = range(1, len(token)) if len(token) <= _LONGEST_ORPHAN else ()
        return any(token[:cut] in vocab and token[cut:] in vocab for cut in cuts)

    later = [token for token, id in vocab.items() if id > last and len(token) > 1 and token not in made]
    orphans = [token for token in later if token.strip(_SPACES) and is_orphan(token)]
    if len(orphans) > max(len(later) * 3 // 4, _FEW_ORPHANS):
        raise FormatError(
            f"{name} ends after {len(merges):,} merges, leaving {len(orphans):,} tokens such as "
            f"{orphans[0]!r} that no merge makes; {DAMAGED}"
        )
