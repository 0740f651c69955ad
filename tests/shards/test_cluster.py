"""`--scheduler`, on a real scheduler and two workers."""

import json
from pathlib import Path

import psutil
import pytest
from support.cluster import cluster
from support.shards import contents

from piecework import PieceworkError
from piecework.cli import main


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def test_each_process_listens_on_one_loopback_port(machines):
    for process in (machines.scheduler, *machines.workers):
        sockets = psutil.Process(process.pid).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]


@pytest.mark.parametrize("format", ["npy", "nanogpt", "megatron"])
def test_a_cluster_gives_the_local_bytes(tokenize, machines, format):
    tokenize("local", format=format, val_fraction=0.1)
    tokenize(format=format, val_fraction=0.1, scheduler=machines.address)
    assert contents(Path("out")) == contents(Path("local"))


def test_a_worker_reports_a_bad_record_as_a_local_run_does(tokenize, machines):
    Path("corpus/d.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    with pytest.raises(PieceworkError) as local:
        tokenize("local")
    with pytest.raises(PieceworkError) as remote:
        tokenize(scheduler=machines.address)
    assert str(remote.value) == str(local.value)


def test_count(documents, machines, capsys):
    results = []
    for where in ([], ["--scheduler", machines.address]):
        assert main(["count", "-t", "byt5", "corpus/a.jsonl", "--field", "text", "--json", *where]) == 0
        results.append(json.loads(capsys.readouterr().out))
    assert results[0] == results[1]
    assert results[0]["tokens"] == len("".join(documents[:120]).encode())


def test_losing_a_worker_or_the_scheduler_changes_no_byte(tokenize, tmp_path_factory):
    tokenize("local", val_fraction=0.1, shard_size=500)
    with cluster(tmp_path_factory.mktemp("cluster")) as machines:
        victim = machines.workers[0]

        def lose(done, total):
            if done and victim.returncode is None:
                victim.kill()
                victim.wait()
                left.append(total - done)

        left = []
        tokenize(val_fraction=0.1, shard_size=500, scheduler=machines.address, progress=lose)
        assert left[0] > 0
        assert contents(Path("out")) == contents(Path("local"))

        # The same processes serve to lose the scheduler, after which a local run finishes.
        victim = machines.scheduler
        with pytest.raises(PieceworkError, match="went away"):
            tokenize("orphan", val_fraction=0.1, shard_size=500, scheduler=machines.address, progress=lose)
    tokenize("orphan", val_fraction=0.1, shard_size=500)
    assert contents(Path("orphan")) == contents(Path("local"))
