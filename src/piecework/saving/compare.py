"""Find how a tokenizer that has been read back differs from its source, with a short example of each way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from piecework.engine import Engine
from piecework.errors import InputError
from piecework.formats.writers.draft import Gap, some
from piecework.saving.probe import probe_texts
from piecework.saving.results import Difference
from piecework.spec import AddedToken, Framing, Spec
from piecework.stages import describe

Ids = tuple[int, ...] | None


def differences(source: Engine, copy: Engine, gaps: Sequence[Gap]) -> list[Difference]:
    """The gaps that the writer knows of, those that the two Specs show, and whatever else the probe finds."""
    pair = _Pair(source, copy)
    texts = probe_texts(source)
    failing = [text for text in texts if pair.differs(text)]
    found: list[Difference] = []
    for gap in (*gaps, *_token_gaps(source.spec, copy.spec), *_added_gaps(source.spec, copy.spec)):
        # Probe text can stand for a cause only where there is no other.
        suspects = gap.suspects or (failing if len(gaps) == 1 and gap in gaps else ())
        found.append(pair.example(gap.cause, suspects))
    if failing and all(each.text is None for each in found):
        found.append(pair.example(f"{len(failing):,} of {len(texts):,} probe texts get other IDs", failing))
    if source.spec.framing.single not in (copy.spec.framing.single, Framing().single):
        before, after = describe.framing(source.spec), describe.framing(copy.spec)
        found.append(Difference(f"the framing {before!r} becomes {after!r}"))
    if text := next(filter(pair.decodes_otherwise, texts), None):
        text = _shortened(text, pair.decodes_otherwise)
        ids = pair.encode(text)[0]
        before, after = (each.decode(ids or (), False) for each in (source, copy))
        found.append(Difference(f"the IDs of {text!r} decode to {after!r}, not {before!r}", text, ids, ids))
    return found


class _Pair:
    def __init__(self, source: Engine, copy: Engine) -> None:
        self._source, self._copy = source, copy
        self._special = source.spec.special_ids()
        self._openings = {token.text[:2] for token in source.spec.added + copy.spec.added if token.special}
        unknown = getattr(source.spec.model, "unknown", None)
        self._unknown = [token.text for token in source.spec.added if token.special and token.id == unknown]
        self.encode = cache(self._encode)

    def differs(self, text: str) -> bool:
        before, after = self.encode(text)
        return before != after

    def decodes_otherwise(self, text: str) -> bool:
        """Only for text that both encode alike. How special tokens are shown is each library's own affair."""
        before, after = self.encode(text)
        if not before or before != after or not self._special.isdisjoint(before):
            return False
        return self._source.decode(before, False) != self._copy.decode(before, False)

    def example(self, cause: str, suspects: Iterable[str]) -> Difference:
        for text in filter(self.differs, suspects):
            short = _shortened(text, self.differs)
            return Difference(cause, short, *self.encode(short))
        return Difference(cause)

    def _encode(self, text: str) -> tuple[Ids, Ids]:
        """Without `parse_special`, unless only with it do they differ."""
        # Whether plain text can spell the unknown token is each model's own affair: no file can say.
        parse = any(spelling in text for spelling in self._unknown)
        plain = _ids(self._source, text, parse), _ids(self._copy, text, parse)
        if plain[0] == plain[1] and any(opening in text for opening in self._openings):
            parsed = _ids(self._source, text, True), _ids(self._copy, text, True)
            if parsed[0] != parsed[1]:
                return parsed
        return plain


def _ids(runner: Engine, text: str, parse_special: bool) -> Ids:
    try:
        return tuple(runner.encode(text, False, parse_special))
    except InputError:  # a vocabulary with no unknown token does not cover every text
        return None


def _shortened(text: str, shows: Callable[[str], bool]) -> str:
    """Cut from both ends, by ever smaller steps, for as long as the text `shows` the difference."""
    step = len(text) // 2
    while step and len(text) > 12:
        if shorter := next(filter(shows, (text[step:], text[:-step])), None):
            text = shorter
            step = min(step, len(text) // 2)
        else:
            step //= 2
    return text


def _token_gaps(source: Spec, copy: Spec) -> Iterator[Gap]:
    before, after = (dict(enumerate(spec.tokens_by_id())) for spec in (source, copy))
    if lost := [token for id, token in before.items() if token is not None and after.get(id) != token]:
        yield Gap(f"tokens lose their IDs ({some(lost)})")
    if gained := [token for id, token in after.items() if token is not None and before.get(id) is None]:
        yield Gap(f"IDs that were unused get tokens ({some(gained)})")


def _added_gaps(source: Spec, copy: Spec) -> Iterator[Gap]:
    def comparable(token: AddedToken) -> AddedToken:
        # The writer accounts for verbatim tokens, and without a normalizer all text is normalized.
        either = token.text in verbatim or not source.normalizers
        return replace(token, normalized=token.normalized and not either, verbatim=False)

    verbatim = {token.text for token in source.added if token.verbatim}
    kept = {token.text: comparable(token) for token in copy.added}
    lost = [token.text for token in source.added if token.text not in kept]
    changed = [token.text for token in source.added if kept.get(token.text) not in (None, comparable(token))]
    for texts, what in (
        (lost, "added tokens are no longer found whole in text"),
        (changed, "added tokens lose their rules for spaces, whole words or normalizing"),
    ):
        if texts:
            suspects = [around for text in texts[:20] for around in (text, f"a{text}b", f"a {text} b")]
            yield Gap(f"{what} ({some(texts)})", suspects)
