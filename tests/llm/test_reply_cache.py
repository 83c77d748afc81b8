import hashlib
import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from roomwalk.llm import reply_cache
from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import Message, Request
from roomwalk.llm.settings import ModelSettings
from roomwalk.sqlite_cache import SqliteCache
from tests.scripted_server import ScriptedServer, error, in_turn

HI = Request((Message("user", "hi"),))


def test_a_reply_that_was_stored_by_an_earlier_release_is_found():
    """A new setting that shapes replies must leave this key as it is, or users pay again."""
    identity = (
        'ollama/m {url} {"thinking":false,"temperature":null,"top_p":0.95,'
        '"max_tokens":40,"thinking_tokens":4096,"constrain":true,"context_tokens":null,'
        '"device":"auto","dtype":"auto"}'
    )
    with ScriptedServer(in_turn("new")) as server:
        asked = [
            identity.replace("{url}", server.url),
            [["user", "hi", []]],
            [[], ["Thought"], None, 0],
        ]
        key = hashlib.sha256(json.dumps(asked).encode()).digest()
        path = reply_cache.cache_folder("replies") / "replies.v1.sqlite"
        SqliteCache(path, "replies", "reply").put({key: b'{"text": "stored"}'})
        model = load_model("ollama/m", ModelSettings(max_tokens=40, retries=1), server.url)
        assert model.complete(HI).text == "stored"
        assert model.complete(replace(HI, temperature=1)).text == "new"


def test_a_cached_reply_tells_how_long_it_took():
    with ScriptedServer(in_turn("ok"), delay=0.05) as server:
        model = load_model("openai/m", base_url=server.url)
        first, again = model.complete(HI), model.complete(HI)
    assert first.usage.saved_seconds == 0
    assert (again.usage + again.usage).saved_seconds >= 0.1


def test_a_text_that_answers_no_choice_is_kept_for_no_request():
    asked = [HI, replace(HI, choices=("A", "finished")), replace(HI, seed=1)]
    with ScriptedServer(in_turn(*["A server error occurred."] * 3, "Action: A")) as server:
        rounds = []
        for _ in range(3):
            model = load_model("openai/m", base_url=server.url)
            rounds.append([model.complete(request).from_cache for request in asked])
    assert rounds == [[False] * 3, [False] * 3, [True] * 3]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_a_cache(tmp_path, exists):
    path = tmp_path / "cache.sqlite"
    if exists:
        path.touch()
        path.chmod(0o644)
    cache = SqliteCache(path, "replies", "reply")
    cache.put({b"k": b"v"})
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("cache.sqlite*")] == [0o600] * 3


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
