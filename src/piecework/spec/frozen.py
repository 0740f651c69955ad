"""`dataclass(frozen=True, slots=True)` in a tenth of the time.

That compiles six methods for every class, and each first load imports some forty. These are written once.
"""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(plain: type[T]) -> type[T]:
    plain.__doc__ = plain.__doc__ or plain.__name__  # or else one is made up, slowly
    kind: Any = dataclass(init=False, repr=False, eq=False, slots=True)(plain)
    names = kind.__match_args__
    defaults = {each.name: each.default for each in fields(kind) if each.default is not MISSING}

    def values(self: T) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in names])

    def initialize(self: T, *listed: object, **named: object) -> None:
        given = dict(zip(names, listed, strict=False), **named)
        held = defaults | given
        if len(given) != len(listed) + len(named) or held.keys() != kind.__dataclass_fields__.keys():
            raise TypeError(f"{kind.__name__} takes {names}, not {len(listed)} values and {tuple(named)}")
        for name, value in held.items():
            object.__setattr__(self, name, value)

    def refuse(self: T, name: str, value: object = None) -> None:
        raise FrozenInstanceError(f"cannot change the field {name!r}")

    kind.__init__ = initialize
    kind.__setattr__ = kind.__delattr__ = refuse
    kind.__eq__ = lambda self, other: values(self) == values(other) if type(other) is kind else NotImplemented
    kind.__hash__ = lambda self: hash(values(self))
    kind.__reduce__ = lambda self: (kind, values(self))
    kind.__repr__ = lambda self: f"{kind.__name__}({', '.join(map('{}={!r}'.format, names, values(self)))})"
    return kind  # type: ignore[no-any-return]
