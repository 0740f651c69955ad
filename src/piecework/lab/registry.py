"""The tokenizers that every visitor may use. This is the only place where a request's name meets the disk."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Literal
from weakref import WeakSet

from pydantic import BaseModel, Field

from piecework.catalog import resolve
from piecework.catalog.builtins import BUILTINS
from piecework.errors import NotFoundError, PieceworkError, worded
from piecework.lab import limits
from piecework.lab.errors import ForbiddenError, NeedsDownloadError, as_field
from piecework.lab.settings import LabOptions
from piecework.loading import load_source
from piecework.tokenizer import Tokenizer

Origin = Literal["builtin", "encoding", "hub", "file", "upload", "trained", "typed"]

_SUGGESTED = {
    "o200k_base": "GPT-5, GPT-4o and the o-series.",
    "cl100k_base": "GPT-4, GPT-3.5 and OpenAI's embedding models.",
    "gpt2": "GPT-2's byte-level BPE.",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "A small chat model's byte-level BPE, with its chat template.",
    "google-bert/bert-base-uncased": "BERT's WordPiece, which lowercases.",
    "google-t5/t5-small": "T5's Unigram, for English and three other languages.",
    "FacebookAI/xlm-roberta-base": "XLM-R's Unigram, for a hundred languages.",
}


class Listing(BaseModel):
    name: str = Field(description="What to call it in a request.")
    origin: Origin
    source: str = Field(description="Where it comes from, in words.")
    description: str = ""
    teaching: bool = Field(default=False, description="A toy, of no use for real work.")
    ready: bool = Field(default=True, description="False if it must be downloaded first.")
    own: bool = Field(default=False, description="This visitor made it, and may remove it.")
    fingerprint: str | None = Field(default=None, description="Null, like the next two, unless it is ready.")
    vocab_size: int | None = None
    algorithm: str | None = None

    def of(self, tokenizer: Tokenizer) -> Listing:
        """With the facts that only the loaded tokenizer has."""
        facts = {
            "fingerprint": tokenizer.fingerprint,
            "vocab_size": tokenizer.vocab_size,
            "algorithm": tokenizer.algorithm,
        }
        return self.model_copy(update=facts)


class Registry:
    def __init__(self, settings: LabOptions) -> None:
        self._share = settings.share
        self._started: dict[str, Tokenizer] = {}
        self._listings: dict[str, Listing] = {}
        self._open = lru_cache(limits.LOADED_TOKENIZERS)(_open)
        self._builtin = lru_cache(None)(_open)
        self._warm: WeakSet[Tokenizer] = WeakSet()
        self._downloading, self._opening = Lock(), Lock()
        for source, tokenizer in settings.tokenizers.items():
            listing = self._local(source) if resolve.is_local(source) else _described(source)
            self._started[listing.name], self._listings[listing.name] = tokenizer, listing.of(tokenizer)

    def get(self, name: str) -> Tokenizer:
        """Ready for use. The first call builds tables, which requests that come together must not all do."""
        if (tokenizer := self._find(name)) not in self._warm:
            with self._opening:
                tokenizer = self._find(name)
                tokenizer.pieces("")
                self._warm.add(tokenizer)
        return tokenizer

    def warm(self) -> None:
        for name in self._started:
            self.get(name)

    def _find(self, name: str) -> Tokenizer:
        if name in self._started:
            return self._started[name]
        if name in BUILTINS:
            return self._builtin(name)
        if self._share:
            raise NotFoundError(f"this shared lab does not offer {name!r:.200}; choose one from its list")
        return self._open(name)

    def describe(self, name: str) -> Listing:
        if name not in self._listings:
            try:
                tokenizer = self._find(name)
            except NeedsDownloadError:
                return _described(name).model_copy(update={"ready": False})
            self._listings[name] = _described(name).of(tokenizer)
        return self._listings[name]

    def listing(self) -> list[Listing]:
        names = [*self._started, *BUILTINS, *(() if self._share else _SUGGESTED), *self._listings]
        return list(map(self._listed, dict.fromkeys(names)))

    def download(self, name: str) -> Listing:
        if self._share:
            raise ForbiddenError("a shared lab downloads nothing; ask its host to start it with -t NAME")
        with self._downloading:
            if name not in self._started:
                resolve.locate_name(name, download=True)
        return self.describe(name)

    def _listed(self, name: str) -> Listing:
        """One damaged file must not hide the others. Using it gives the error."""
        try:
            return self.describe(name)
        except PieceworkError as error:
            return _described(name).model_copy(update={"description": worded(error.message, as_field)})

    def _local(self, source: str) -> Listing:
        """Visitors learn a file's name, but not its path."""
        path = Path(source).expanduser().absolute()
        stem = path.parent.name if path.stem in ("tokenizer", "vocab", "spiece") else path.name
        name, number = f"local:{stem}", 1
        while name in self._started:
            number += 1
            name = f"local:{stem}-{number}"
        return Listing(name=name, origin="file", source="A file named when the lab started")


def _open(name: str) -> Tokenizer:
    if (found := resolve.locate_name(name)) is None:
        raise NeedsDownloadError(name)
    return load_source(found)


def _described(name: str) -> Listing:
    kind, target = resolve.classify_name(name)
    if kind == "builtin":
        about, teaching, _ = BUILTINS[name]
        return Listing(name=name, origin=kind, source="Built in", description=about, teaching=teaching)
    source = f"OpenAI's {target}" if kind == "encoding" else f"{target} on the Hugging Face hub"
    return Listing(name=name, origin=kind, source=source, description=_SUGGESTED.get(name, ""))
