"""How many characters of an edited fragment tokenizers places at the very start of the original.

Metaspace's "first" scheme marks a word only if it starts among those, so here the reference's alignments
decide IDs, and we follow them even where our spans do not. Each function takes the count before some edits,
and gives the count after them.
"""

from collections.abc import Iterable

Edit = tuple[int, int, str]


def by_position(lead: int, edits: Iterable[Edit]) -> int:
    """New characters take the places of the old ones in turn, and any more share the last."""
    count = lead
    for start, end, new in edits:
        if start >= lead:
            break
        count += len(new) - (end - start) if end <= lead else min(len(new) - (lead - start), 0)
    return count


def by_last_character(lead: int, edits: Iterable[Edit]) -> int:
    """As in Replace: all new characters take the place of the last old one."""
    count = lead
    for start, end, new in edits:
        if end > lead:
            return count - max(lead - start, 0)
        count += len(new) - (end - start)
    return count


def by_charsmap(lead: int, edits: Iterable[Edit]) -> int:
    """As `by_position`, but a deletion is charged to the character before it, if there is one."""
    advances: list[int] = []  # for each new character, how many old ones it uses up
    done = 0
    for start, end, new in edits:
        advances += [1] * min(start - done, lead + 1)
        if start > done and sum(advances) > lead:
            break
        surplus = len(new) - (end - start)
        advances += [1] * min(len(new), end - start) + [0] * surplus
        if surplus < 0 and advances:
            advances[-1] -= surplus
        done = end
    used = 0
    for count, advance in enumerate(advances):
        if advance and used >= lead:
            return count
        used += advance
    return len(advances) + max(lead - used, 0)
