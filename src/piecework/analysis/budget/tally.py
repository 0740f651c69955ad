"""Replay one part of a log through every model, in this process or in a worker."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from piecework.analysis.budget.framing import Framer
from piecework.analysis.budget.ledger import Ledger
from piecework.analysis.budget.models import Model
from piecework.analysis.budget.prefixes import Blocks, blocks_of
from piecework.analysis.budget.texts import Counted, Texts
from piecework.analysis.budget.waste import WasteCollector
from piecework.chat.hosted import message_texts
from piecework.corpus.logs import Conversation, LogBatch

_NAMES = 50
_DRESSING = re.compile(
    r"^.*[/:](?=[a-z])|^(?:\w+\.)?anthropic\.|(?:[-@](?:\d{4}-?\d\d-?\d\d|latest))?(?:-v\d:\d)?$"
)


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
