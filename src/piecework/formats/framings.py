"""The usual framings, for files that name their BOS and EOS but hold no template."""

from piecework.spec import Framing, Slot


def each_text(before: int | None, after: int | None = None) -> Framing:
    """The same tokens around a lone text, and around each text of a pair."""

    def around(text: Slot) -> tuple[Slot, ...]:
        first, last = ([] if id is None else [Slot(id, type_id=text.type_id)] for id in (before, after))
        return (*first, text, *last)

    return Framing(around(Slot()), around(Slot()) + around(Slot(second=True, type_id=1)))


def bert(cls: int, sep: int) -> Framing:
    single = (Slot(cls), Slot(), Slot(sep))
    return Framing(single, (*single, Slot(second=True, type_id=1), Slot(sep, type_id=1)))


def roberta(cls: int, sep: int) -> Framing:
    single = (Slot(cls), Slot(), Slot(sep))
    return Framing(single, (*single, Slot(sep), Slot(second=True), Slot(sep)))
