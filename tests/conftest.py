"""What holds for every test: a private cache, no route to a cloud, seeded examples, and no skips in CI."""

import os
import socket

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["support.platforms", "support.s3"]

# The workers fill the cores already, and there BLAS's threads spin for minutes, waiting for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    # `kernel` holds one value for all of a test's examples, and a busy machine is no failure.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    # A port that is bound but not listening refuses connections, and nothing else can take it meanwhile.
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("PIECEWORK_OPENAI_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("PIECEWORK_CACHE", str(tmp_path_factory.mktemp("piecework-cache")))
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("FSSPEC_GCS", '{"token": "anon"}')
        patch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")  # its gRPC calls ignore the emulator
        patch.delenv("PIECEWORK_PATH", raising=False)
        yield


@pytest.fixture
def kernel(request, monkeypatch):
    """Each usable kernel's name in turn. Whatever the test loads runs on that kernel."""
    monkeypatch.setenv("PIECEWORK_KERNEL", request.param)
    return request.param


def pytest_generate_tests(metafunc):
    chosen = any("kernel" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "kernel" in metafunc.fixturenames and not chosen:
        from piecework.engine import usable_kernels

        metafunc.parametrize("kernel", list(usable_kernels()), indirect=True)


def _forbid_skip(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"With CI=true, a skip is a failure. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))
