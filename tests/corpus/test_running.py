"""Running a task over parts. Runs on a real cluster are in tests/shards/test_cluster.py."""

import os
import socket
import sys

import pytest
from support.corpora import saved

from piecework import PieceworkError
from piecework.corpus import Corpus, ReadOptions, Texts, cluster


def documents(share, batches):
    return os.getpid(), [text for batch in batches for text in batch.documents]


def test_a_local_run_is_in_order_and_lazy():
    seen = []
    corpus = Corpus([Texts.of("a", ["one", "two"]), Texts.of("b", ["three"])], ReadOptions())
    results = corpus.map(lambda *work: seen.append(work) or documents(*work)[1], corpus.divide())
    assert next(results) == ["one", "two"]
    assert len(seen) == 1
    assert list(results) == [["three"]]


def test_processes_give_the_same_documents_account_and_progress(tmp_path):
    lines = [f'{{"text": "{number}"}}\n' + "{\n" * (number % 50 == 49) for number in range(400)]
    path = saved(tmp_path, "a.jsonl", "".join(lines))
    runs = []
    for workers in (1, 2):
        corpus, done = Corpus([str(path)], ReadOptions(field="text", skip_bad=True)), []
        shares = corpus.divide(700)
        results = list(
            corpus.map(documents, shares, workers=workers, progress=lambda *at, to=done: to.append(at))
        )
        assert len({process for process, _ in results}) == workers
        assert [text for _, texts in results for text in texts] == list(map(str, range(400)))
        assert done[-1] == (path.stat().st_size,) * 2
        runs.append(corpus.notes())
    assert runs[0] == runs[1]
    assert runs[0][0] == "skipped 8 bad records, starting with these 5"


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PieceworkError, match=r"^running on a scheduler needs distributed, .*\[cluster\]"):
        list(cluster.on_cluster(len, ["a"], "tcp://127.0.0.1:1"))


def test_an_unreachable_scheduler_is_one_line(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(PieceworkError, match=f"^no scheduler answers at {address}; [^\n]*$"):
            list(cluster.on_cluster(len, ["a"], address))


def test_an_empty_address_starts_no_cluster():
    with pytest.raises(PieceworkError, match="address is empty"):
        list(cluster.on_cluster(len, ["a"], ""))
