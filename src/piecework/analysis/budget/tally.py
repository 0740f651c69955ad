"""Replay one part of a log through every model, in this process or in a worker, and sum what it holds."""

from __future__ import annotations

import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from piecework.analysis.budget.framing import Counted, Framer, Texts
from piecework.analysis.budget.models import Model
from piecework.analysis.budget.waste import WasteCollector
from piecework.chat.hosted import message_texts
from piecework.corpus.logs import Conversation, LogBatch, Usage

LISTED = 100
NO_INPUT = "the log holds the response but not its input"

BLOCK_BYTES = 256
SLOTS = 1 << 21
PREFIX_METHOD = (
    f"Prefixes are matched in whole messages, or blocks of {BLOCK_BYTES} bytes, against a bounded table of "
    f"{SLOTS:,} recent blocks. Framing is left out, as are the providers' rules on length and expiry."
)

_NAMES = 50
_DRESSING = re.compile(
    r"^.*[/:](?=[a-z])|^(?:\w+\.)?anthropic\.|(?:[-@](?:\d{4}-?\d\d-?\d\d|latest))?(?:-v\d:\d)?$"
)


class Group(NamedTuple):
    size: int
    logged: bool
    """Whether `size` is the provider's own count, and not ours."""
    batch: bool


class Sums(NamedTuple):
    requests: int
    counted_output: int
    settled_output: int
    """Logged or assumed, so calibration leaves it alone."""
    cached: int
    cache_write: int
    reasoning: int
    unseen: int
    """What the provider billed for input that the log does not hold as text."""


class Large(NamedTuple):
    size: int
    earliness: int
    """Of two requests of one size, the earlier is listed first."""
    source: str
    record: int
    turn: int


@dataclass(slots=True)
class Ledger:
    """One model's requests, summed by size.

    That is all that tiers, percentiles and calibration need. A log of N tokens has at most √(2N) different
    sizes, so the ledger stays small however many requests there are.
    """

    assume_output: int | None
    groups: dict[tuple[int, bool, bool], list[int]] = field(default_factory=dict)
    """From a `Group` to its `Sums`, followed by the parts of the input as we counted them."""
    largest: tuple[list[Large], list[Large]] = field(default_factory=lambda: ([], []))
    """Heaps: of the sizes that we counted, and of those that were logged."""
    totals: Counter[str] = field(default_factory=Counter)
    doubts: Counter[str] = field(default_factory=Counter)

    def enter(
        self,
        conversation: Conversation,
        number: int,
        position: int,
        parts: list[int],
        output: int | None,
        reasoning: int,
        usage: Usage | None,
    ) -> None:
        """Add the conversation's request `number`. `usage` is given only if it is this model's own."""
        size = counted = sum(parts)
        logged, settled, cached, written, unseen = False, 0, 0, 0, 0
        whole = is_whole(conversation)
        if usage and usage.input is not None:
            logged, size, cached, written = True, usage.input, usage.cached, usage.cache_write
            if whole and counted:
                self.totals["compared"] += 1
                self.totals["counted_input"] += counted
                self.totals["logged_input"] += size
                self.totals["distance"] += abs(counted - size)
            else:
                unseen = max(size - counted, 0)
            self.totals["logged"] += 1
        else:
            if not whole:
                self.doubts[_missing(conversation)] += 1
            other = conversation.usage if number == len(conversation.turns) - 1 else None
            if other and other.input and (other.cached or other.cache_write):
                cached, written = size * other.cached // other.input, size * other.cache_write // other.input
                self.totals["borrowed_cache"] += 1
        if usage and usage.output is not None:
            if output is not None:
                self.totals["counted_output"] += output - reasoning * bool(usage.reasoning)
                self.totals["logged_output"] += usage.output - usage.reasoning
            output, settled, reasoning = 0, usage.output, usage.reasoning
        elif output is None:
            self.totals["unknown" if self.assume_output is None else "assumed"] += 1
            output, settled = 0, self.assume_output or 0
        self._add(
            (size, logged, conversation.batch),
            [1, output, settled, cached, written, reasoning, unseen, *parts],
        )
        heap = self.largest[logged]
        if len(heap) < LISTED or size > heap[0].size:
            _keep(heap, Large(size, -position, conversation.name, conversation.line or 1, number + 1))

    def merge(self, other: Ledger) -> None:
        for group, sums in other.groups.items():
            self._add(group, sums)
        for mine, theirs in zip(self.largest, other.largest, strict=True):
            for request in theirs:
                _keep(mine, request)
        self.totals.update(other.totals)
        self.doubts.update(other.doubts)

    def _add(self, group: tuple[int, bool, bool], sums: list[int]) -> None:
        before = self.groups.get(group)
        self.groups[group] = sums if before is None else list(map(add, before, sums))


def is_whole(conversation: Conversation) -> bool:
    """Whether the log holds, as text, all that the request was billed for."""
    attached = conversation.images or conversation.audio or conversation.files
    return not (attached or conversation.unseen or conversation.kind == "response")


def _missing(conversation: Conversation) -> str:
    if conversation.kind == "response":
        return NO_INPUT
    if conversation.unseen:
        return f"the count leaves out {conversation.unseen[0]}"
    return "images, audio and files are not counted"


def _keep(heap: list[Large], request: Large) -> None:
    (heapq.heappush if len(heap) < LISTED else heapq.heappushpop)(heap, request)


class Blocks(NamedTuple):
    keys: NDArray[np.uint64]
    tokens: NDArray[np.float32]
    """A row for each model. A message's tokens are shared among its blocks by length."""


def blocks_of(texts: Texts, tokens: Sequence[Sequence[int]]) -> Blocks:
    """`tokens` has, for each model, those of each conversation's tools and then of each message it sends."""
    keys: list[bytes] = []
    lengths: list[int] = []
    for conversation, tool_key in zip(texts.conversations, texts.tool_keys, strict=True):
        chain = hashlib.sha1(tool_key, usedforsecurity=False)
        update, digest = chain.update, chain.digest
        keys.append(digest())
        lengths.append(1)
        for message in conversation.messages[: conversation.turns[-1]]:
            text = message["content"] if len(message) == 2 else "\0".join(message_texts(message))
            data = text.encode("utf-8", "surrogatepass") or b"\xff"
            update(b"\xff" + message["role"].encode())
            for start in range(0, len(data), BLOCK_BYTES):
                update(data[start : start + BLOCK_BYTES])
                keys.append(digest())
            lengths.append(len(data))
    sizes = np.array(lengths)
    counts = -(-sizes // BLOCK_BYTES)
    shares = np.repeat(BLOCK_BYTES / sizes, counts)
    shares[np.cumsum(counts) - 1] = 1 - (counts - 1) * BLOCK_BYTES / sizes
    hashes = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)[:, :8].copy().view("<u8")[:, 0]
    return Blocks(hashes, (np.repeat(np.array(tokens), counts, axis=1) * shares).astype(np.float32))


class PrefixTable:
    """How much input repeats the start of an earlier request, found with a table of fixed size.

    A conversation's tools and messages are cut into blocks. A block's key is a hash of everything up to its
    end, so a key that has been seen before marks a shared prefix.
    """

    def __init__(self, models: int) -> None:
        self.repeated = np.zeros(models)
        self._slots = np.zeros(SLOTS, np.uint64)

    def add(self, blocks: Blocks) -> None:
        """Take the next blocks of the log, which must come in order."""
        keys, first = np.unique(blocks.keys, return_index=True)
        slots = keys % np.uint64(SLOTS)
        seen = np.ones(len(blocks.keys), bool)
        seen[first] = self._slots[slots] == keys
        self._slots[slots] = keys
        self.repeated += blocks.tokens[:, seen].sum(axis=1, dtype=np.float64)


@dataclass(slots=True)
class Tally:
    ledgers: list[Ledger]
    waste: WasteCollector
    records: int = 0
    requests: int = 0
    not_counted: Counter[str] = field(default_factory=Counter)
    unclaimed: Counter[str] = field(default_factory=Counter)
    """Records whose usage is none of the models', by the name that they give."""
    batch_sides: Counter[str] = field(default_factory=Counter)
    """The lines of batches, as "input" or "output"."""

    def merge(self, other: Tally) -> None:
        for mine, theirs in zip(self.ledgers, other.ledgers, strict=True):
            mine.merge(theirs)
        self.waste.merge(other.waste)
        self.records += other.records
        self.requests += other.requests
        self.not_counted.update(other.not_counted)
        self.unclaimed.update(other.unclaimed)
        self.batch_sides.update(other.batch_sides)


@dataclass(frozen=True, slots=True)
class Replay:
    models: Sequence[Model]
    assume_output: int | None
    seed: int
    threads: int | None = None

    def empty(self) -> Tally:
        return Tally([Ledger(self.assume_output) for _ in self.models], WasteCollector(seed=self.seed))

    def run(
        self, batches: Iterable[LogBatch], index: int, rendering: int, on_blocks: Callable[[Blocks], None]
    ) -> Tally:
        """`index` is the part's place in the log, and `rendering` its share of `framing.RENDERING`."""
        tally = self.empty()
        framers = [
            Framer(each.tokenizer, each.framing, rendering) if each.tokenizer else None
            for each in self.models
        ]
        for batch in batches:
            if not batch.conversations:
                continue
            texts, first = Texts(batch.conversations), (index << 40) + tally.requests
            owners = [self._take(each, (index << 40) + tally.requests, tally) for each in batch.conversations]
            counts: dict[str, list[Counted]] = {}
            sent = []
            for number, (model, framer) in enumerate(zip(self.models, framers, strict=True)):
                ledger, owned = tally.ledgers[number], [number in each for each in owners]
                if model.tokenizer is None or framer is None:
                    sent.append(_enter_usage(ledger, texts, owned, first))
                    continue
                if (key := model.tokenizer.fingerprint) not in counts:
                    counts[key] = texts.count(model.tokenizer, self.threads)
                sent.append(_enter_counts(ledger, texts, owned, first, counts[key], framer))
            on_blocks(blocks_of(texts, sent))
        for ledger, framer in zip(tally.ledgers, framers, strict=True):
            ledger.doubts.update(framer.doubts if framer else {})
        return tally

    def _take(self, conversation: Conversation, position: int, tally: Tally) -> list[int]:
        """Record what is the same for every model. Returns the models that the usage belongs to."""
        turns = conversation.turns
        tally.records += 1
        tally.requests += len(turns)
        if conversation.batch:
            tally.batch_sides["output" if conversation.kind == "response" else "input"] += 1
        if conversation.images or conversation.audio or conversation.files:
            tally.not_counted.update(
                {kind: getattr(conversation, kind) for kind in ("images", "audio", "files")}
            )
        offer, answered = tally.waste.offer, 0
        for at, message in enumerate(conversation.messages):
            is_output = answered < len(turns) and turns[answered] == at
            answered += is_output
            for text in (message["content"],) if len(message) == 2 else message_texts(message):
                if is_output:
                    offer(text, "output", position=position)
                offer(text, "input", len(turns) - answered, position=position)
        # Some gateways log zeros for a streamed reply.
        if conversation.usage is None or conversation.usage.input == 0:
            return []
        if conversation.model is None:
            only = self.models[0]
            owners = [0] if len(self.models) == 1 and (only.provider or not only.exact) else []
        else:
            family = _family(conversation.model)
            owners = [number for number, model in enumerate(self.models) if _family(model.name) == family]
        name = conversation.model or ""
        if not owners and (name in tally.unclaimed or len(tally.unclaimed) < _NAMES):
            tally.unclaimed[name] += 1
        return owners


@lru_cache(maxsize=256)
def _family(name: str) -> str:
    """A model's name without its provider or its date, and with 4.5 as 4-5."""
    return _DRESSING.sub("", name.lower()).replace(".", "-")


def _enter_counts(
    ledger: Ledger, texts: Texts, owned: list[bool], position: int, counts: list[Counted], framer: Framer
) -> list[int]:
    """Returns the tokens that `blocks_of` wants."""
    sent: list[int] = []
    repeated = 0
    for conversation, tool_key, counted, mine in zip(
        texts.conversations, texts.tool_keys, counts, owned, strict=True
    ):
        rows, turns = framer.requests(conversation, counted, tool_key), conversation.turns
        own, thinking, end = counted.own, counted.thinking, len(conversation.messages)
        for number, (turn, parts) in enumerate(zip(turns, rows, strict=True)):
            is_last = number == len(turns) - 1
            output, reasoning = None, 0
            if turn < end:
                output, reasoning = own[turn], thinking.get(turn, 0)
                if is_last and conversation.other_outputs:
                    output += sum(own[end:])
                    reasoning += sum(tokens for at, tokens in thinking.items() if at >= end)
                output += reasoning
            if not is_last:  # The next turn sends all of this again.
                repeated += sum(parts) - parts[0]
            usage = conversation.usage if mine and is_last else None
            ledger.enter(conversation, number, position, parts, output, reasoning, usage)
            position += 1
        sent.append(rows[-1][2])
        sent += own[: turns[-1]]
    ledger.totals["repeated"] += repeated
    ledger.totals["chats"] += sum(each.kind == "chat" for each in texts.conversations)
    return sent


def _enter_usage(ledger: Ledger, texts: Texts, owned: list[bool], position: int) -> list[int]:
    """For a model with no tokenizer."""
    for conversation, mine in zip(texts.conversations, owned, strict=True):
        position += len(conversation.turns)
        if mine and (usage := conversation.usage) and usage.input is not None:
            ledger.enter(conversation, len(conversation.turns) - 1, position - 1, [0] * 6, None, 0, usage)
    return [0] * sum(each.turns[-1] + 1 for each in texts.conversations)
