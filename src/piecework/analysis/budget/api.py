"""`budget`: what a log of requests costs on each model, and how sure that is."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from piecework import catalog
from piecework.analysis.budget.framing import RENDERING
from piecework.analysis.budget.models import Config, resolve_models
from piecework.analysis.budget.prices import Amount
from piecework.analysis.budget.results import Budget
from piecework.analysis.budget.summary import Plan, summarize
from piecework.analysis.budget.tally import PREFIX_METHOD, Blocks, PrefixTable, Replay, Tally
from piecework.analysis.excerpts import Caveat
from piecework.corpus import Corpus, Progress, ReadOptions, Share, Texts, logs, tell
from piecework.corpus.logs import LogBatch, plan_log, read_log
from piecework.engine.word_caches import word_caches_within
from piecework.errors import InputError, bad_value
from piecework.files import StrPath
from piecework.loading import load
from piecework.sizes import whole
from piecework.tokenizer import Tokenizer

_NAMED = 3
_MOST = 10**15 - 1

PART_BYTES = 8 << 20
_CACHE_BYTES = 40 << 20
"""For each process that shares a log."""


def budget(
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    models: StrPath | Tokenizer | Iterable[StrPath | Tokenizer] = catalog.DEFAULT,
    *,
    texts: str | Iterable[str] | None = None,
    records: Iterable[Any] | None = None,
    price_in: Amount | None = None,
    price_out: Amount | None = None,
    context: int | None = None,
    config: Config | None = None,
    requests_per_day: int | None = None,
    reserve_output: int = 0,
    assume_output: int | None = None,
    tokens_per_second: float | None = None,
    field: str | None = None,
    split_on: str | None = None,
    raw: bool = False,
    encoding: str | None = None,
    skip_bad: bool = False,
    seed: int = 0,
    workers: int = 1,
    offline: bool = False,
    loader: Callable[..., Tokenizer] = load,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
) -> Budget:
    """Replay documents or a request log through each model's tokenizer, and price it.

    Give one of `files`; `texts`, each read as a file's contents would be; or `records`, which are parsed
    already, a string being one document. A model is a hosted model's name, anything that `load` takes, or
    "MODEL=TOKENIZER". Prices are USD per million tokens.

    `workers` above 1 shares a large file among that many processes, so a script needs a `__main__` guard.
    `progress` gets the bytes done and their total. `note` gets each remark on the input, such as a skipped
    file, which otherwise goes into `Budget.notes`.

    >>> budget(texts="x" * 1300, models="bytes", price_in="0.50").models[0].cost_usd
    Decimal('0.00065')
    """
    if sum(given is not None for given in (files, texts, records)) != 1:
        raise InputError("budget reads one of files, texts and records; pass exactly one")
    if isinstance(records, str | bytes | dict):
        raise InputError(f"records={records!r:.40} must be a list of records; put it in a list")
    reserve_output = whole("reserve_output", reserve_output, least=0, most=_MOST)
    seed, workers = whole("seed", seed, least=0, most=_MOST), whole("workers", workers)
    if requests_per_day is not None:
        requests_per_day = whole("requests_per_day", requests_per_day, least=0, most=_MOST)
    if assume_output is not None:
        assume_output = whole("assume_output", assume_output, least=0, most=_MOST)
    if tokens_per_second is not None and not (
        isinstance(tokens_per_second, int | float) and 1e-6 <= tokens_per_second < math.inf
    ):
        raise bad_value("tokens_per_second", tokens_per_second, "must be a number above 0; try 60")
    options = ReadOptions(field=field, split_on=split_on, raw=raw, encoding=encoding, skip_bad=skip_bad)
    held = [Texts("", "", None, options, texts=_in_memory(texts, records, options))] if files is None else []
    corpus = Corpus.of(files, options, *held)
    _ = corpus.found  # a wrong path is told before any download
    chosen = resolve_models(
        models,
        price_in=price_in,
        price_out=price_out,
        context=context,
        config=config,
        offline=offline,
        loader=loader,
    )

    replay, table = Replay(chosen, assume_output, seed), PrefixTable(len(chosen))
    tally = _replayed(replay, corpus, table, workers, progress)
    notes: list[str] = []
    tell(corpus.notes(), note or notes.append)
    if not tally.requests:
        bad = corpus.account.examples
        cause = f", only bad records such as {bad[0]}" if bad else ""
        raise InputError(f"the input holds no request{cause}", "give a request log or some documents")

    tokenizers = {each.tokenizer.fingerprint: each.tokenizer for each in chosen if each.tokenizer}
    wastes = {key: tally.waste.measure(tokenizer) for key, tokenizer in tokenizers.items()}
    plan = Plan(requests_per_day, reserve_output, tokens_per_second)
    return Budget(
        models=tuple(
            summarize(
                model,
                ledger,
                plan,
                requests=tally.requests,
                repeated=repeated,
                waste=wastes[model.tokenizer.fingerprint] if model.tokenizer else None,
            )
            for model, ledger, repeated in zip(chosen, tally.ledgers, table.repeated.tolist(), strict=True)
        ),
        records=tally.records,
        requests=tally.requests,
        not_counted=dict(+tally.not_counted),
        requests_per_day=requests_per_day,
        reserve_output=reserve_output,
        assume_output=assume_output,
        tokens_per_second=tokens_per_second,
        prefix_method=PREFIX_METHOD,
        waste_method=next((waste.note for waste in wastes.values()), ""),
        bad_records=corpus.account.bad_records,
        notes=(*notes, *_cautions(tally)),
    )


def _in_memory(
    texts: str | Iterable[str] | None, records: Iterable[Any] | None, options: ReadOptions
) -> Iterator[logs.LogBatch]:
    if texts is None:
        return logs.read_values(records or (), options)
    named = (
        [("the text", texts)]
        if isinstance(texts, str)
        else ((f"text {n}", t) for n, t in enumerate(texts, 1))
    )
    return chain.from_iterable(logs.read_text(text, options, name=name) for name, text in named)


def _cautions(tally: Tally) -> Iterator[str]:
    if len(sides := tally.batch_sides) > 1:
        yield Caveat(
            f"The log holds both batch input ({sides['input']:,}) and batch output ({sides['output']:,}). "
            "If they are of the same requests, each is counted twice: give only one of the two."
        )
    if names := [name for name, _ in tally.unclaimed.most_common() if name]:
        listed = ", ".join(name[:60] for name in names[:_NAMED]) + " and others" * (len(names) > _NAMED)
        yield f"The log also holds usage for {listed}. Add such a model to see our error against it."
    if tally.unclaimed[""]:
        yield Caveat("Some usage names no model, so it calibrates none. Run that model alone to use it.")


def _replayed(
    replay: Replay, corpus: Corpus, table: PrefixTable, workers: int, progress: Progress | None
) -> Tally:
    """The parts are merged in order, so the result does not depend on the workers.

    `Texts` in the corpus hold the batches of a log that is in memory.
    """
    shares = corpus.divide(PART_BYTES, plan=plan_log)
    shared = workers > 1 and any(share.is_divided for share in shares)
    size = sum(share.size for share in shares)
    task = _Task(replace(replay, threads=1) if shared else replay, size, shared, table)
    tally = replay.empty()
    with closing(corpus.map(task, shares, read=_read, workers=workers, progress=progress)) as results:
        for result, blocks in results:
            for each in blocks:
                table.add(each)
            tally.merge(result)
    return tally


def _read(share: Share) -> Generator[LogBatch, None, None]:
    for part in share.parts:
        yield from part.texts if isinstance(part, Texts) else read_log(part)


@dataclass(frozen=True, slots=True)
class _Task:
    replay: Replay
    log_bytes: int
    shared: bool
    table: PrefixTable | None = None
    """It stays in this process. A worker holds its part's blocks, and returns them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Task, (self.replay, self.log_bytes, self.shared)

    def __call__(self, share: Share, batches: Iterator[LogBatch]) -> tuple[Tally, list[Blocks]]:
        blocks: list[Blocks] = []
        rendering = RENDERING * share.size // self.log_bytes if share.size else RENDERING
        add = blocks.append if self.table is None else self.table.add
        with word_caches_within(_CACHE_BYTES) if self.shared else nullcontext():
            return self.replay.run(batches, share.number, rendering, add), blocks
