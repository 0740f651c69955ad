import pickle
from dataclasses import FrozenInstanceError, astuple, replace

import pytest

from piecework.spec import AddedToken, Slot
from piecework.spec.decoders import Fuse, ReadBytes


def test_it_is_a_value():
    slot = Slot(3, type_id=1)
    assert astuple(slot) == (3, False, 1)
    assert repr(slot) == "Slot(id=3, second=False, type_id=1)"
    assert {slot, replace(Slot(3), type_id=1), pickle.loads(pickle.dumps(slot))} == {slot}
    assert slot != Slot(3)
    assert Fuse() != ReadBytes()


def test_it_cannot_change():
    with pytest.raises(FrozenInstanceError):
        Slot().id = 1
    with pytest.raises(FrozenInstanceError):
        del Slot().id


@pytest.mark.parametrize(
    ("listed", "named"), [(["a"], {}), (["a", 1], {"id": 1}), (["a", 1], {"other": 1}), (range(9), {})]
)
def test_wrong_arguments_are_refused(listed, named):
    with pytest.raises(TypeError, match="AddedToken takes"):
        AddedToken(*listed, **named)
