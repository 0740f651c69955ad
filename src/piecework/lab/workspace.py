"""One visitor's tokenizers. A route takes `workspace: WorkspaceDep`, and is no coroutine: loading blocks."""

from __future__ import annotations

from typing import Annotated, Literal

from fastapi import Depends, Request

from piecework.errors import InputError, NotFoundError
from piecework.lab import limits
from piecework.lab.registry import Listing, Registry
from piecework.lab.settings import LabOptions
from piecework.lab.store import Held, Store
from piecework.tokenizer import Tokenizer

Made = Literal["upload", "trained", "typed"]

_SOURCES = {"upload": "Your upload", "trained": "Trained in this lab", "typed": "Typed in this lab"}


class Workspace:
    def __init__(self, request: Request) -> None:
        self.settings: LabOptions = request.app.state.settings
        self.visitor: str = request.state.visitor
        """A secret key for whatever else must be kept apart by visitor."""
        self._registry: Registry = request.app.state.registry
        self._store: Store = request.app.state.store

    def get(self, name: str) -> Tokenizer:
        """Never reads a path, and never downloads."""
        held = self._own(name)
        return held.tokenizer if held else self._registry.get(name)

    def describe(self, name: str) -> Listing:
        held = self._own(name)
        return held.listing if held else self._registry.describe(name)

    def listing(self) -> list[Listing]:
        own = self._store.held_by(self.visitor).values()
        return [*self._registry.listing(), *(held.listing for held in own)]

    def download(self, name: str) -> Listing:
        return self._registry.download(name)

    def check_room(self, label: str, origin: Made, vocab_size: int = 0) -> None:
        """Refuse now what `add` would refuse after the work."""
        self._store.check_room(self.visitor, _name(label, origin), vocab_size)

    def add(
        self, tokenizer: Tokenizer, label: str, origin: Made, description: str = "", file_bytes: int = 0
    ) -> Listing:
        """Keep it for this visitor as `ORIGIN:LABEL`, in place of any other of that name."""
        name = _name(label, origin)
        listing = Listing(
            name=name, origin=origin, source=_SOURCES[origin], description=description, own=True
        )
        held = Held(tokenizer, listing.of(tokenizer), file_bytes)
        self._store.put(self.visitor, held)
        return held.listing

    def remove(self, name: str) -> None:
        if not self._store.remove(self.visitor, name):
            raise NotFoundError(f"you have no tokenizer named {name!r:.200}; only your own can be removed")

    def _own(self, name: str) -> Held | None:
        held = self._store.held_by(self.visitor).get(name)
        if held is None and ":" in name and name.partition(":")[0] in _SOURCES:
            raise NotFoundError(
                f"you have no tokenizer named {name!r:.200}: one that is uploaded or made here is kept only "
                "for its maker, while the lab runs; upload or make it again, or choose another"
            )
        return held


def _name(label: str, origin: Made) -> str:
    if not (label.strip() and label.isprintable() and len(label) <= limits.LABEL_CHARACTERS):
        raise InputError(
            f"{label!r:.100} cannot name a tokenizer; use 1 to {limits.LABEL_CHARACTERS} printable characters"
        )
    return f"{origin}:{label.strip()}"


async def _workspace(request: Request) -> Workspace:
    """Async only to save FastAPI a trip to a thread."""
    return Workspace(request)


WorkspaceDep = Annotated[Workspace, Depends(_workspace)]
