"""A tiktoken rank file, from byte-level BPE whose IDs follow the order of its merges.

The file holds tokens and IDs only. The pattern, the special tokens and the framing go in the notes.
"""

import json
from collections.abc import Iterator, Mapping
from itertools import pairwise

from piecework.errors import Advice, Remedy, UnsupportedError
from piecework.formats.rank_file import write_ranks
from piecework.formats.writers.dialects import rewrite
from piecework.formats.writers.draft import Draft, Gap, some, wrong_family
from piecework.formats.writers.merges import every_split, token_order
from piecework.spec import Framing, Spec
from piecework.spec.alphabet import ALPHABET, unspell
from piecework.spec.models import MergeBpe, RankBpe
from piecework.spec.patterns import NAMED, Pattern
from piecework.spec.steps import PatternSplit, SpellBytes
from piecework.stages import describe

_WHOLE_TEXT = r"[\s\S]+"


def write_rank_file(spec: Spec) -> Draft:
    model = spec.model
    if not isinstance(model, MergeBpe | RankBpe) or SpellBytes() not in spec.splitters:
        raise wrong_family(spec, "a rank file holds only byte-level BPE")
    if isinstance(model, MergeBpe) and (model.prefix or model.suffix):
        raise UnsupportedError(
            f"this tokenizer marks parts of words with {model.prefix or model.suffix!r}, but a rank file "
            'holds only plain bytes; use the format "json"'
        )
    special = spec.special_ids()
    vocab = {token: id for token, id in model.vocab.items() if id not in special and unspell(token)}
    if isinstance(model, RankBpe) and "" in model.vocab:
        vocab[""] = model.vocab[""]
    pattern, gaps = _pattern(spec)
    gaps += [Gap(f"a rank file cannot normalize ({describe.step(step)})") for step in spec.normalizers]
    if isinstance(model, MergeBpe):
        gaps += _order_gaps(model, vocab)
    if missing := [letter for letter in ALPHABET if letter not in vocab]:
        first = len(spec.tokens_by_id())
        vocab |= {letter: id for id, letter in enumerate(missing, first)}
        cause = f"tiktoken needs all 256 bytes, so the {len(missing)} that are missing get IDs from {first}"
        gaps.append(Gap(cause, [f"a{chr(ALPHABET.index(letter))}b" for letter in missing]))
    data = write_ranks((id, unspell(token) or b"") for token, id in vocab.items())
    if "" in vocab:  # tiktoken reads a lone "=" as the empty token
        data = (b"\n" + data).replace(b"\n ", b"\n= ")[1:]
    notes = list(_notes(spec, pattern))
    return Draft([data], gaps, notes, pattern, special_apart=True, framing_apart=True)


def _pattern(spec: Spec) -> tuple[str, list[Gap]]:
    """The name or the regex to load the file with."""
    steps = list(spec.splitters)
    steps.remove(SpellBytes())
    before_bytes = spec.splitters[: spec.splitters.index(SpellBytes())]
    usable = [step for step in before_bytes if isinstance(step, PatternSplit) and _keeps_each_match(step)]
    pattern, gaps = _WHOLE_TEXT, list[Gap]()
    if usable:
        steps.remove(usable[-1])
        pattern, gaps = _regex(usable[-1])
    lost = [Gap(f"tiktoken splits by one pattern alone, without {describe.step(step)!r}") for step in steps]
    return pattern, gaps + lost


def _keeps_each_match(split: PatternSplit) -> bool:
    return split.behavior == "isolated" or (split.behavior == "removed" and split.invert)


def _regex(split: PatternSplit) -> tuple[str, list[Gap]]:
    for name, known in NAMED.items():
        if split.pattern in (known, Pattern(rewrite(known, "tokenizers")[0])):
            return name, []
    regex, gaps = rewrite(split.pattern, "tiktoken")
    if split.behavior == "isolated":  # tiktoken would drop the text between matches
        return rf"(?:{regex})|(?:(?!{regex})[\s\S])+", gaps
    return regex, gaps


def _order_gaps(model: MergeBpe, vocab: Mapping[str, int]) -> Iterator[Gap]:
    if model.whole_words and _lists_every_split_by_id(model, vocab):
        return
    order = token_order(model, vocab)
    if late := [(first, then) for first, then in pairwise(order.made) if vocab[first] > vocab[then]]:
        first, then = late[0]
        yield Gap(
            f"tiktoken merges in order of ID, and these IDs are out of merge order ({first!r} merges before "
            f"{then!r}, but their IDs are {vocab[first]} and {vocab[then]})"
        )
    if extra := order.halved + ([] if model.whole_words else order.unreachable):
        texts = [(unspell(token) or b"").decode(errors="ignore") for token in extra[:200]]
        yield Gap(
            f"tiktoken makes tokens that these merges never do ({some(extra)})",
            [variant for text in texts for variant in (text, text + text, f" {text}s")],
        )


def _lists_every_split_by_id(model: MergeBpe, vocab: Mapping[str, int]) -> bool:
    """True of a file that was made from ranks, which spares encoding every token."""
    ids = [model.vocab[left + right] for left, right in model.merges]
    return ids == sorted(ids) and set(model.merges).issuperset(every_split(vocab, vocab.keys()))


def _notes(spec: Spec, pattern: str) -> Iterator[str]:
    theirs = (
        f"give tiktoken the pat_str {NAMED[pattern].source}"
        if pattern in NAMED
        else "give tiktoken that as its pat_str"
    )
    yield Advice("a rank file records no split pattern", Remedy("load it with", "pattern", pattern), theirs)
    special = [token for token in spec.added if token.special]
    if special:
        listed = json.dumps({token.text: token.id for token in special[:8]}, ensure_ascii=False)
        rest = f" and {len(special) - 8:,} more, which `piecework vocab --kind special --limit 0` lists"
        yield f"a rank file records no special tokens; give tiktoken {listed}{rest * (len(special) > 8)}"
    if flagged := [token.text for token in special if token.lstrip or token.rstrip or token.single_word]:
        yield f"tiktoken matches {some(flagged)} with no regard to the spaces or letters around"
    if spec.framing.single != Framing().single:
        yield f"a rank file records no framing; add it yourself: {describe.framing(spec)}"
