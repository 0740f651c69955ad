"""Running a task over parts. Runs on a real cluster are in tests/shards/test_cluster.py."""

import socket
import sys

import pytest

from piecework import PieceworkError
from piecework.corpus import cluster, running


def test_a_local_run_is_in_order_and_lazy():
    seen = []
    results = running.run(lambda part: seen.append(part) or part * 2, "abc")
    assert next(results) == (0, "aa")
    assert seen == ["a"]
    assert list(results) == [(1, "bb"), (2, "cc")]


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PieceworkError, match=r"^running on a scheduler needs distributed, .*\[cluster\]"):
        list(running.run(len, ["a"], scheduler="tcp://127.0.0.1:1"))


def test_an_unreachable_scheduler_is_one_line(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(PieceworkError, match=f"^no scheduler answers at {address}; [^\n]*$"):
            list(running.run(len, ["a"], scheduler=address))


def test_an_empty_address_starts_no_cluster():
    with pytest.raises(PieceworkError, match="address is empty"):
        list(running.run(len, ["a"], scheduler=""))
