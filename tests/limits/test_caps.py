"""The caps that the other tests run under do stop a runaway."""

import pytest


def test_memory_is_capped():
    with pytest.raises(MemoryError):
        bytearray(3 << 30)


def test_processor_time_is_capped(capped):
    def spin():  # not `any` on a generator: on Python 3.14, a signal's exception there can pass by a `with`
        for _ in range(10**10):
            pass

    with pytest.raises(pytest.fail.Exception, match="out of processor time"), capped(more_seconds=0):
        spin()
