"""One run of `tokenize`: claim the folder, have the unfinished jobs done, and write the manifest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from piecework import corpus
from piecework.corpus import Input, ReadOptions
from piecework.corpus.account import Account
from piecework.corpus.running import run
from piecework.errors import InputError
from piecework.files import absolute
from piecework.shards import recipes
from piecework.shards.cutting import Rules
from piecework.shards.folder import claimed, publish
from piecework.shards.jobs import Job, make_jobs
from piecework.shards.joining import join_for_nanogpt
from piecework.shards.journal import Journal, Receipt, is_complete, writing_to
from piecework.shards.manifest import Manifest, Recipe
from piecework.shards.reading import Shards, open_shards
from piecework.shards.task import Task
from piecework.tokenizer import Tokenizer

Progress = Callable[[int, int | None], None]


@dataclass(slots=True)
class Run:
    """Call `finish` once. The last two fields then hold what the user should be told."""

    tokenizer: Tokenizer
    inputs: Sequence[Input]
    folder: str
    reading: ReadOptions
    settings: recipes.ShardOptions
    account: Account = field(default_factory=Account)
    remarks: list[str] = field(default_factory=list)

    def finish(self, progress: Progress | None = None) -> Shards:
        recipe = recipes.make(self.tokenizer, self.inputs, self.reading, self.settings)
        pipes = [input.label for input in self.inputs if input.size is None]
        if pipes and self.settings.scheduler is not None:
            raise InputError(
                f"a cluster's workers cannot read {pipes[0]}; save it as a file that they can see"
            )
        with writing_to(self.folder), claimed(absolute(self.folder), recipe) as journal:
            if journal is None:
                self.remarks.append(f"{self.folder} is already complete, so nothing was written")
            else:
                self._write(journal, recipe, progress)
        shards = open_shards(self.folder)
        self.account.bad_records = shards.bad_records  # those of an earlier run too
        self.remarks += _empty_splits(shards, self.settings.val_fraction)
        return shards

    def _write(self, journal: Journal, recipe: Recipe, progress: Progress | None) -> None:
        parts = corpus.plan(self.inputs, self.reading, self.settings.shard_size)
        self.account.take(note for part in parts for note in part.notes)
        jobs = make_jobs(parts, self.settings.shard_size)
        receipts = self._work(jobs, journal, recipe, progress)
        if change := recipes.changed_input(recipe.inputs, recipes.stamps(self.inputs)):
            raise InputError(
                f"the input is not as it was when the run began ({change}); once it is stable, tokenize it "
                "into another folder"
            )
        shards = tuple(shard for receipt in receipts for shard in receipt.shards)
        result = Manifest(recipe, sum(receipt.bad_records or 0 for receipt in receipts), shards)
        with journal.attempt() as attempt:
            joined = []
            if recipe.format == "nanogpt":
                result = join_for_nanogpt(result, journal.destination, attempt)
                joined = [file.name for file in result.files()]
            publish(journal, attempt, result, joined)

    def _work(
        self, jobs: list[Job], journal: Journal, recipe: Recipe, progress: Progress | None
    ) -> list[Receipt]:
        """Every job's receipts, in order."""
        settings, local = self.settings, self.settings.scheduler is None
        receipts = [journal.done(job.number) for job in jobs]
        if kept := sum(len(receipt.shards) for each in receipts for receipt in each):
            self.remarks.append(f"resumed an earlier run, and kept {kept:,} of its shards")
        left = [job for job in jobs if not is_complete(receipts[job.number])]
        total = sum(job.size for job in jobs)
        done = total - sum(job.size for job in left)
        piped = any(input.size is None for input in self.inputs)

        def advance(size: int) -> None:
            nonlocal done
            done += size
            if progress:
                progress(done, None if piped else total)

        advance(0)
        rules = Rules(recipe.format, recipe.dtype, recipe.eod_id, settings.val_fraction, settings.shard_size)
        task = Task(self.tokenizer, settings, rules, journal, self.folder, advance if local else None)
        with closing(
            task.in_turn(left) if local else run(task, left, scheduler=settings.scheduler)
        ) as reports:
            for index, report in reports:
                receipts[left[index].number] = report.receipts
                self.account.merge(report.account)
                if not local:
                    advance(left[index].size)
        return [receipt for each in receipts for receipt in each]


def _empty_splits(shards: Shards, val_fraction: float) -> Iterator[str]:
    documents = len(shards.train) + len(shards.val)
    if not documents:
        yield "the input holds no documents, so there are no shards"
    elif val_fraction and not (shards.train and shards.val):
        name, remedy = ("val", "raise") if shards.train else ("train", "lower")
        yield (
            f"the {name} split is empty: --val-fraction {val_fraction:g} gave it no document out of "
            f"{documents:,}; {remedy} the fraction, or divide long texts with --split-on"
        )
    elif shards.format == "nanogpt" and not shards.val:
        yield "there is no val.bin, which nanoGPT needs too; to get one, pass --val-fraction 0.01"
