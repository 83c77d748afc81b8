import io
import json
import stat
import zipfile
from urllib.parse import urlsplit

import filelock
import pytest

from roomwalk.data.fetch import PUBLISHED_EPISODES
from tests.data.mirror import Mirror, files_of, tarred, zipped
from tests.data.test_rules import REVERIE

ARCHIVE = "navgpt.zip"
CAPTIONS = "observations_list_summarized/flat.json"
REVERIE_REPOSITORY = {
    f"REVERIE-0fe/tasks/REVERIE/{name}": json.dumps(content).encode()
    for name, content in {
        "data/REVERIE_val_unseen.json": [REVERIE],
        "data_v2/REVERIE_val_unseen.json": [],
        "data/BBox/flat_f.json": {"f": {"5": {"visible_pos": [1]}}},
    }.items()
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOMWALK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("roomwalk.data.fetch._WAIT", lambda _: 0)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def mirror(flat):
    files = files_of(flat)
    episodes = files["annotations/R2R_val_unseen.json"]
    served = {name: files[name] for name in files if name.startswith("connectivity")}
    served |= {f"annotations/R2R_{split}.json": episodes for split in PUBLISHED_EPISODES}
    served["connectivity/scans.txt"] = b"flat\n"
    text = {f"R2R/{name}": files[name] for name in files if name.startswith("observations")}
    served[ARCHIVE] = zipped({"/": b"", **text, "R2R/exprs/log.json": b"{}"})
    served["reverie.zip"] = zipped(REVERIE_REPOSITORY)
    with Mirror(served) as running:
        yield running


@pytest.fixture
def fetch(cli, mirror):
    return lambda *flags: cli("data", "fetch", "--accept-terms", "--mirror", mirror.url, *flags)


@pytest.fixture
def install(cli, tmp_path):
    def from_archives(*contents):
        flags = []
        for number, content in enumerate(contents):
            (tmp_path / f"my data {number}").write_bytes(content)
            flags += ["--archive", tmp_path / f"my data {number}"]
        return cli("data", "fetch", "--accept-terms", *flags)

    return from_archives


def holds_the_flat(home, flat):
    return files_of(flat).items() <= files_of(home / "R2R").items()


def test_later_commands_find_what_was_fetched(fetch, replay, mirror, home, flat):
    result = fetch()
    assert result.status == 0
    assert "MP_TOS.pdf" in result.err
    assert "val_unseen has 1 episodes, and R2R's has 2349" in result.err
    assert holds_the_flat(home, flat)
    assert [each.name for each in home.iterdir()] == ["R2R"]
    assert not (home / "R2R/exprs").exists()
    found = replay()
    assert (f"Data: {home / 'R2R'}" in found["err"], found["metrics"]["tl"]) == (True, 7)
    mirror.requests.clear()
    assert (fetch().status, mirror.requests) == (0, [])


def test_each_public_address_names_the_file_that_it_is_saved_as(cli, mirror, monkeypatch):
    asked = {}

    def download(url, file, _):
        asked[file.name] = urlsplit(url)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(next(c for name, c in mirror.files.items() if name.endswith(file.name)))
        return file

    monkeypatch.setattr("roomwalk.data.fetch._download", download)
    assert cli("data", "fetch", "-y").status == 0
    assert len(asked) == len(mirror.files)
    for name, address in asked.items():
        assert address.scheme == "https"
        assert name.endswith(".zip") or address.path.endswith(f"/{name}")


@pytest.mark.parametrize(("answer", "status"), [("Yes\n", 0), ("n\n", 2), ("\n", 2), ("", 2)])
def test_nothing_is_asked_for_without_a_yes(cli, mirror, home, monkeypatch, answer, status):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert cli("data", "fetch", "--mirror", mirror.url).status == status
    assert bool(mirror.requests) == any(home.iterdir()) == (status == 0)


@pytest.mark.parametrize("tells_length", [True, False])
def test_a_dropped_connection_is_survived(fetch, mirror, home, flat, tells_length):
    mirror.tells_length = tells_length
    mirror.faults = {ARCHIVE: ["drop", "drop"], "connectivity/scans.txt": [503, 429]}
    assert fetch().status == 0
    assert mirror.requests.count(ARCHIVE) == 3
    assert holds_the_flat(home, flat)


def test_the_same_command_goes_on_after_giving_up(fetch, cli, mirror, home, flat):
    mirror.faults = {ARCHIVE: ["drop"] * 4}
    result = fetch()
    assert result.status == 1
    assert "navgpt.zip: cannot be downloaded" in result.error
    assert not (home / "R2R").exists()
    assert "sample_house" in cli("data", "check").out
    mirror.requests.clear()
    assert fetch().status == 0
    assert mirror.requests == [ARCHIVE, "reverie.zip"]
    assert holds_the_flat(home, flat)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (ARCHIVE, lambda whole: whole[:-40], "cut short or damaged"),
        (ARCHIVE, lambda _: b"<!DOCTYPE html><title>Sign in</title>", "web page"),
        (ARCHIVE, lambda _: zipped({f"../{CAPTIONS}": b"{}"}), "outside its own folder"),
        (ARCHIVE, lambda _: zipped({"navigable/x.json": b"{}"}), "no text observations"),
        ("annotations/R2R_test.json", lambda whole: whole[:-9], "cut short"),
        ("connectivity/scans.txt", lambda _: b"../../flat", "no list of buildings"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(fetch, mirror, home, flat, name, damage, cause):
    whole = mirror.files[name]
    mirror.files[name] = damage(whole)
    result = fetch()
    assert result.status == 2
    assert mirror.url in result.error
    assert cause in result.error
    assert not (home / "R2R").exists()
    mirror.files[name] = whole
    assert fetch().status == 0
    assert holds_the_flat(home, flat)


@pytest.mark.parametrize("source", ["mirror", "archive"])
def test_reverie_is_added_to_what_was_fetched_without_it(fetch, install, replay, mirror, source):
    archive = mirror.files.pop("reverie.zip")
    result = fetch()
    assert (result.status, "REVERIE was not installed" in result.err) == (0, True)
    mirror.files["reverie.zip"] = archive
    assert (fetch() if source == "mirror" else install(archive)).status == 0
    assert replay("--split", "REVERIE_val_unseen")["episodes"][0]["goal_viewpoints"] == ["f"]


def test_only_r2rs_own_splits_must_be_usable(install, home, flat):
    files = files_of(flat)
    assert install(zipped(files | {"annotations/R2R_train.json": b"[{"})).status == 2
    result = install(zipped(files | {"annotations/R2R_mine.json": b"[{"}))
    assert (result.status, "R2R_mine.json, line 1" in result.err) == (0, True)
    assert holds_the_flat(home, flat)


def test_a_missing_file_is_named(fetch, mirror, home):
    del mirror.files["annotations/R2R_train.json"]
    result = fetch()
    assert result.status == 1
    assert "R2R_train.json: the server answered 404, so the file has moved" in result.error
    assert not any(home.iterdir())


@pytest.mark.parametrize("prefix", ["", "R2R/", "NavGPT-main/datasets/R2R/"])
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_installed_from_any_depth(install, home, flat, prefix, pack):
    files = {prefix + name: content for name, content in files_of(flat).items()}
    files["__MACOSX/connectivity/._flat_connectivity.json"] = b"\0\5"
    assert install(pack(files)).status == 0
    assert holds_the_flat(home, flat)
    assert json.loads((home / "R2R/fetched.json").read_text())["format_version"] == 1


def test_archives_may_share_the_work(install, home, flat):
    files = files_of(flat)
    graphs = {name: files.pop(name) for name in list(files) if name.startswith("connectivity")}
    assert "no graphs" in install(zipped(files)).error
    assert install(zipped(files), tarred(graphs)).status == 0
    assert holds_the_flat(home, flat)


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    "name", ["../../../out.json", "annotations/../../out.json", "..\\out.json", "C:/out.json", None]
)
def test_a_path_outside_the_folder_is_refused(install, home, flat, tmp_path, pack, name):
    result = install(pack(files_of(flat) | {name or str(tmp_path / "out.json"): b"[]"}))
    assert result.status == 2
    assert "outside its own folder" in result.error
    assert not any(home.iterdir())
    assert not list(tmp_path.rglob("*out.json"))


def test_a_link_is_refused(install, home, flat, tmp_path):
    packed = io.BytesIO(zipped(files_of(flat)))
    with zipfile.ZipFile(packed, "a") as archive:
        entry = zipfile.ZipInfo("annotations/R2R_train.json")
        entry.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(entry, str(tmp_path))
    links = [("objects_list/flat.json", str(tmp_path))]
    for content in (packed.getvalue(), tarred(files_of(flat), links)):
        assert "as a link" in install(content).error
    assert not any(home.iterdir())


def test_a_corrupt_archive_leaves_nothing(install, home, flat):
    files = files_of(flat)
    compressed = tarred(files)
    for content, cause in [
        (zipped(files, compression=zipfile.ZIP_STORED).replace(b"room f", b"room g"), "CRC"),
        (compressed[:-8] + bytes(4) + compressed[-4:], "CRC"),
        (tarred(files, mode="w")[:1024], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (zipped({"readme.txt": b"hello"}), "has no files under"),
        (zipped(files | {CAPTIONS: files[CAPTIONS][:-5]}), "flat.json, line 1"),
    ]:
        result = install(content)
        assert result.status == 2
        assert "my data 0" in result.error
        assert cause in result.error
        assert not any(home.iterdir())


def test_sizes_past_the_limit_are_refused(fetch, install, home, flat, monkeypatch):
    monkeypatch.setattr("roomwalk.data.limits.MOST_ARCHIVE_BYTES", 100)
    assert "unpacks to more than the limit" in install(zipped(files_of(flat))).error
    assert "over the limit" in fetch().error
    assert not (home / "R2R").exists()


def test_other_files_and_other_fetches_are_left_alone(fetch, home, flat, tmp_path):
    before = files_of(flat)
    assert "holds other files" in fetch("--out", flat).error
    assert files_of(flat) == before
    with filelock.FileLock(home / ".R2R.partial/.lock"):
        assert "another roomwalk" in fetch().error
    assert "set ROOMWALK_DATA" in fetch("--out", tmp_path / "else where").out
    assert (tmp_path / "else where" / CAPTIONS).exists()


def test_a_password_in_a_mirror_is_not_repeated(cli, mirror):
    result = cli("data", "fetch", "-y", "--mirror", mirror.url.replace("//", "//me:secret@"))
    assert (result.status, mirror.requests) == (2, [])
    assert "secret" not in result.err
