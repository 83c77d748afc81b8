import sqlite3
from contextlib import closing

import pytest

from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import Message, Request
from roomwalk.llm.settings import ModelSettings
from roomwalk.sqlite_cache import SqliteCache
from tests.scripted_server import ScriptedServer, error


def test_a_new_setting_leaves_the_released_key_until_it_is_changed():
    class Later(ModelSettings):
        top_k: int = 0

    released = (
        'ollama/m http://127.0.0.1:9/v1 {"thinking":false,"temperature":null,"top_p":0.95,'
        '"max_tokens":40,"thinking_tokens":4096,"constrain":true,"context_tokens":null,'
        '"device":"auto","dtype":"auto"}'
    )
    same, other = (
        load_model("ollama/m", Later(max_tokens=40, retries=1, top_k=k), "http://127.0.0.1:9/v1")
        for k in (0, 20)
    )
    assert same._identity == released != other._identity


def test_what_the_server_overrode_comes_back_from_the_cache():
    asked = Request((Message("user", "hi"),))
    with ScriptedServer(lambda b: error(400, "temperature") if "temperature" in b else "ok") as s:
        load_model("openai/m", base_url=s.url).complete(asked)
    again = load_model("openai/m", base_url=s.url).complete(asked)
    assert (again.from_cache, again.overridden) == (True, {"temperature": None})


@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"])
def test_a_locked_cache_is_named_once_and_used_again_when_free(mode, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("roomwalk.sqlite_cache._WAIT_SECONDS", 0.01)
    path = tmp_path / "cache.sqlite"
    cache = SqliteCache(path, "replies", "reply")
    with closing(sqlite3.connect(path)) as other:
        other.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA locking_mode = {mode};"
            "CREATE TABLE replies (key BLOB PRIMARY KEY, reply BLOB); BEGIN EXCLUSIVE"
        )
        for _ in range(3):
            cache.put({b"k": b"lost"})
            assert cache.get(b"k") is None
    cache.put({b"k": b"kept"})
    assert SqliteCache(path, "replies", "reply").get(b"k") == b"kept"
    (warning,) = caplog.messages
    assert "another program has locked it" in warning


def test_only_a_damaged_cache_is_to_be_deleted(tmp_path, caplog):
    (tmp_path / "damaged").write_bytes(b"no database" * 100)
    for name in ("damaged", "no/such/folder"):
        assert SqliteCache(tmp_path / name, "replies", "reply").get(b"k") is None
    assert ["Delete" in each for each in caplog.messages] == [True, False]
