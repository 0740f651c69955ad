"""The caps that the other tests run under do stop a runaway."""

import pytest


def test_memory_is_capped():
    with pytest.raises(MemoryError):
        bytearray(3 << 30)


def test_processor_time_is_capped(capped):
    with pytest.raises(pytest.fail.Exception, match="out of processor time"), capped(more_seconds=0):
        any(number < 0 for number in range(10**9))
