"""The message for a missing extra. `make installs` runs its command, after each way of installing."""

import json
import shlex
import sys

import pytest

from piecework.errors import UnsupportedError
from piecework.extras import remedy, requires_extra

PIP = [sys.executable, "-m", "pip", "install"]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    def record(origin, installer="pip"):
        folder = tmp_path / "piecework-1.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: piecework\nVersion: 1\n")
        (folder / "INSTALLER").write_text(f"{installer}\n")
        if origin:
            (folder / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(tmp_path)

    return record


def command():
    return shlex.split(remedy("lab").removeprefix("run `").removesuffix("`"))


@pytest.mark.parametrize(
    ("kind", "flags"),
    [({"archive_info": {}}, []), ({"dir_info": {}}, []), ({"dir_info": {"editable": True}}, ["-e"])],
)
def test_it_names_the_path_that_was_installed(installed, tmp_path, kind, flags):
    (source := tmp_path / "Zoë's 100% copy").mkdir()
    installed({"url": source.as_uri(), **kind})
    assert command() == [*PIP, *flags, f"{source}[lab]"]


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        (
            {"url": "file:///a", "vcs_info": {"vcs": "git", "commit_id": "12ab"}},
            "git+file://localhost/a@12ab",
        ),
        ({"url": "https://a.test/a.zip", "subdirectory": "b"}, "https://a.test/a.zip#subdirectory=b"),
    ],
)
def test_it_names_the_url_that_was_installed(installed, origin, url):
    installed(origin)
    assert command() == [*PIP, f"piecework[lab] @ {url}"]


def test_an_environment_of_uv_has_no_pip(installed, tmp_path):
    installed({"url": tmp_path.as_uri()}, "uv")
    assert command() == ["uv", "pip", "install", "--python", sys.executable, f"{tmp_path}[lab]"]


@pytest.mark.parametrize("origin", [None, {"url": "file:///deleted/a.whl"}, {"other": 1}])
def test_an_unknown_origin_means_the_source_folder(installed, origin):
    installed(origin)
    assert remedy("lab") == "run `pip install '.[lab]'` in Piecework's source folder"


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (ModuleNotFoundError(name="google.protobuf"), "protobuf, which is not installed"),
        (
            ImportError("built for\nanother numpy"),
            "the lab extra, which does not load (built for another numpy)",
        ),
    ],
)
def test_it_tells_missing_from_broken(error, said):
    with pytest.raises(UnsupportedError) as caught, requires_extra("lab", "this"):
        raise error
    assert str(caught.value) == f"this needs {said}; {remedy('lab')}"
