import functools
import itertools
import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import roomwalk
from roomwalk.cli import main
from roomwalk.data.folder import DataFolder
from tests.builders import write_flat

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def _folder_from(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder of {holding}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def r2r():
    return _folder_from("ROOMWALK_TEST_R2R", "R2R in NavGPT's layout")


@pytest.fixture(scope="session")
def samples():
    return _folder_from("ROOMWALK_TEST_SAMPLES", "files that other tools wrote")


@pytest.fixture(scope="session")
def images():
    return _folder_from("ROOMWALK_TEST_IMAGES", "real tours and an RGB-D frame")


@pytest.fixture(scope="session")
def r2r_more():
    return _folder_from("ROOMWALK_TEST_MORE", "REVERIE, Fine-Grained R2R and room types")


@pytest.fixture(scope="session")
def cases():
    return _folder_from("ROOMWALK_TEST_CASES", "small tours and data folders")


@pytest.fixture(scope="session")
def released():
    return _folder_from("ROOMWALK_TEST_RELEASED", "what each release wrote")


@pytest.fixture(scope="session")
def house():
    return DataFolder("sample")


@pytest.fixture(scope="session")
def downloaded():
    """Fetches a hub model and gives back its name, or skips the test."""

    @functools.cache
    def failure(name):
        from huggingface_hub import snapshot_download

        try:
            wanted = ["*.json", "*.txt", "*.jinja", "*.model", "model.safetensors"]
            snapshot_download(name, allow_patterns=wanted, ignore_patterns=["onnx/*", "openvino/*"])
        except Exception as error:
            return type(error).__name__
        return None

    def fetch(name):
        if reason := failure(name):
            pytest.skip(f"{name} will not download ({reason})")
        return name

    return fetch


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test reads the user's data, cache or keys, or reaches the user's server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROOMWALK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ROOMWALK_HOME", str(tmp_path_factory.mktemp("home")))
        for variable in (
            "ROOMWALK_DATA",
            "OPENAI_API_KEY",
            "OPENAI_BASE_URL",
            "OPENAI_CUSTOM_HEADERS",
            "OPENAI_ORG_ID",
            "OPENAI_PROJECT_ID",
        ):
            patch.delenv(variable, raising=False)
        yield


@pytest.fixture(autouse=True)
def _own_replies(tmp_path_factory, monkeypatch):
    """Ports are reused, so one test's server must not answer for another's from the cache."""
    folder = functools.cache(lambda name: tmp_path_factory.mktemp(name))
    monkeypatch.setattr("roomwalk.llm.reply_cache.cache_folder", folder)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        found = shutil.which("chromium") or shutil.which("google-chrome")
        try:
            launched = driver.chromium.launch(executable_path=found)
        except playwright.Error:
            pytest.skip("install Chromium, or run: playwright install chromium")
        yield launched
        launched.close()


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a refusal prints."""
        (line,) = [each for each in self.err.splitlines() if each.startswith("Error: ")]
        return line


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the real command in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("roomwalk")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)

    def invoke(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        return Result(ended.value.code, *capsys.readouterr())

    return invoke


@pytest.fixture
def flat(tmp_path):
    """A data folder of six viewpoints, drawn in builders.py."""
    return write_flat(tmp_path / "flat")


@pytest.fixture
def play(tmp_path):
    """Runs an agent in a new folder, and gives back its first episode's record."""
    folders = (tmp_path / f"run{number}" for number in itertools.count())

    def first_episode(**arguments):
        return next(roomwalk.run(limit=1, out=next(folders), **arguments).episodes())

    return first_episode
