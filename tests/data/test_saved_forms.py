"""Each way of saving a file goes through the real command, and gives the clean file's result."""

import csv
import gzip
import io
import json
import math

import pytest

from roomwalk.retrieval.exemplars import ExemplarMemory
from tests.builders import write_json

TEXTS = ['Go on; at the "café", turn right.', "सीधे जाओ। 右へ曲がる。", "=Stop by the door"]
RECORDS = [
    {"scan": "flat", "path_id": 7, "path": [*"abcf"], "heading": 1.571, "instructions": TEXTS[:2]},
    {"scan": "flat", "path_id": 8, "path": [*"edb"], "heading": 0.25, "instructions": TEXTS[2:]},
]
EPISODES = [
    ("7_0", TEXTS[0], [*"abcf"], math.degrees(1.571)),
    ("7_1", TEXTS[1], [*"abcf"], math.degrees(1.571)),
    ("8_0", TEXTS[2], [*"edb"], math.degrees(0.25)),
]
HEADER = ["instr_id", "scan", "path", "heading", "instruction"]
ROWS = [
    ["7_0", "flat", "a b c f", "1.571", TEXTS[0]],
    ["7_1", "flat", "a b c f", "1.571", TEXTS[1]],
    ["8_0", "flat", "e d b", "0.25", TEXTS[2]],
]


def table(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def changed(column, change):
    return [[change(cell) if at == column else cell for at, cell in enumerate(row)] for row in ROWS]


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


def as_lines(records):
    return "\n\n".join(json.dumps(each) for each in records)


def encodings(suffix, text):
    return {
        f"clean{suffix}": text,
        f"mark{suffix}": text.encode("utf-8-sig"),
        f"utf-16{suffix}": text.replace("\n", "\r\n").encode("utf-16"),
        f"utf-16 unmarked{suffix}": text.encode("utf-16-be"),
        f"crlf{suffix}": text.replace("\n", "\r\n"),
        f"packed{suffix}.gz": gzip.compress(text.encode()),
        f"MY FILE É{suffix.upper()}": f"\n{text}\n\n",
    }


def save(tmp_path, name, content):
    file = tmp_path / "my files" / name
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


EPISODE_FORMS = {
    **encodings(".json", as_json(RECORDS)),
    **encodings(".csv", table([HEADER, *ROWS])),
    "lines.jsonl": as_lines(RECORDS),
    "lines.jsonl.gz": gzip.compress(as_lines(RECORDS).encode()),
    "wrapped.json": as_json({"version": 1, "episodes": RECORDS}),
    "keys.json": as_json([{f" {k.upper()}": v for k, v in each.items()} for each in RECORDS]),
    "strings.json": as_json(
        [each | {k: f" {each[k]} " for k in ("path_id", "heading", "scan")} for each in RECORDS]
    ),
    "floats.json": as_json([each | {"path_id": float(each["path_id"])} for each in RECORDS]),
    "semicolons.csv": table([HEADER, *changed(3, lambda cell: cell.replace(".", ","))], ";"),
    "tabs.txt": table([HEADER, *ROWS], "\t").encode("utf-16"),
    "title.csv": "sep=;\n" + table([["[Draft] Scan and path, by room"], [], HEADER, *ROWS], ";"),
    "empty rows.csv": table([HEADER, [""] * 5, ROWS[0], [], *ROWS[1:], [" "] * 5]),
    "titles.csv": table([["Instr ID", "SCAN", "Path", "Heading", "Instruction"], *ROWS]),
    "capitals.csv": table([HEADER, *([row[0], "FLAT", row[2].upper(), *row[3:]] for row in ROWS)]),
    "spaces.csv": table([[f" {cell}\xa0" for cell in row] for row in [HEADER, *ROWS]]),
    "padded.csv": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "arrows.csv": table([HEADER, *changed(2, lambda cell: cell.replace(" ", " -> "))]),
    "line breaks.csv": table([HEADER, *changed(4, lambda cell: cell.replace(" ", "\n"))]),
    **{
        f"{title}.csv": table(
            [[*HEADER[:3], title, HEADER[4]], *changed(3, lambda c: math.degrees(float(c)))]
        )
        for title in ("heading (degrees)", "Heading Degrees")
    },
    "repeated.csv": table([HEADER, *ROWS, ROWS[0]]),
    "unnumbered first.csv": table(
        [
            ["path_id", *HEADER[1:], "instruction 2"],
            ["7", *ROWS[0][1:], TEXTS[1]],
            ["8", *ROWS[2][1:], ""],
        ]
    ),
    "pandas.csv": table([["", *RECORDS[0]], *([n, *r.values()] for n, r in enumerate(RECORDS))]),
    "exploded.csv": table([["path_id", *HEADER[1:]], *changed(0, lambda cell: cell[0])]),
    "wide.csv": table(
        [
            ["path_id", *HEADER[1:4], "instruction 1", "instruction 2"],
            ["7", *ROWS[0][1:], TEXTS[1]],
            ["8", *ROWS[2][1:], ""],
        ]
    ),
}


@pytest.mark.parametrize("name", EPISODE_FORMS)
def test_episodes(replay, flat, tmp_path, name):
    found = replay("--data", flat, "--episodes", save(tmp_path, name, EPISODE_FORMS[name]))
    assert [
        (each["instr_id"], each["instruction"], each["path"], each["heading"])
        for each in found["episodes"]
    ] == EPISODES
    assert (found["metrics"]["sr"], found["metrics"]["tl"]) == (100, (7 + 7 + 4) / 3)


WALKS = {"7_0": "abcf", "7_1": "abd", "8_0": "ed"}
PREDICTIONS = [
    {"instr_id": name, "trajectory": [[at, 0.5, 0] for at in walk]} for name, walk in WALKS.items()
]
WALK_ROWS = [["instr_id", "trajectory"], *([name, " ".join(walk)] for name, walk in WALKS.items())]
PREDICTION_FORMS = {
    **encodings(".json", as_json(PREDICTIONS)),
    **encodings(".csv", table(WALK_ROWS)),
    "lines.jsonl": as_lines(PREDICTIONS),
    "repeated.jsonl": as_lines(PREDICTIONS * 2),
    "strings.json": json.dumps(PREDICTIONS).replace("0.5, 0", '"0,5", "0"').replace('"b"', '" b "'),
    "capitals.json": json.dumps(PREDICTIONS).upper(),
    "title.csv": table([["My run"], [], *WALK_ROWS, ["", ""]], ";"),
    "pandas.csv": table([PREDICTIONS[0], *(each.values() for each in PREDICTIONS)]),
}


@pytest.mark.parametrize("name", PREDICTION_FORMS)
def test_predictions(cli, flat, tmp_path, name):
    episodes = write_json(tmp_path / "episodes.json", RECORDS)
    file = save(tmp_path, name, PREDICTION_FORMS[name])
    scores = json.loads(cli("score", file, "--data", flat, "--episodes", episodes, "--json").out)
    assert [scores[key] for key in ("episodes", "tl", "ne", "sr")] == pytest.approx(
        [3, (7 + 4 + 2) / 3, (0 + 7 + 2) / 3, 200 / 3]
    )


CONFIG = "agent: random\nseed: 10\nmax_steps: 4\nbudget: 0.5\nsettings:\n  moves: 2\n"
CONFIG_VALUES = {"agent": "random", "seed": 10, "max_steps": 4, "settings": {"moves": 2}}
CONFIG_FORMS = {
    **encodings(".yaml", CONFIG),
    "tabs.json": json.dumps(CONFIG_VALUES, indent="\t"),
    "title.yaml": f"# My run\n\n---\n{CONFIG}",
    "capitals.yaml": CONFIG.title().replace("Max_Steps", "Max Steps") + "split: VAL_UNSEEN",
    "no-break spaces.yaml": CONFIG.replace(" ", "\xa0"),
    "comma.yaml": CONFIG.replace("0.5", "0,5"),
    "strings.yaml": CONFIG.replace("4", '" 4 "').replace("2", '"2"').replace("random", "'random '"),
    "leading zero.yaml": CONFIG.replace("10", "010"),
    "blanks.yaml": CONFIG + "model:\nsplit: ''\n",
}


@pytest.mark.parametrize("name", CONFIG_FORMS)
def test_configs(replay, flat, tmp_path, name):
    found = replay("--data", flat, "--config", save(tmp_path, name, CONFIG_FORMS[name]), agent=None)
    assert {key: found["config"][key] for key in CONFIG_VALUES} == CONFIG_VALUES
    assert len(found["episodes"][0]["path"]) == 3


def test_a_data_folder_saved_on_windows(replay, flat):
    clean = replay("--data", flat)
    for file in flat.rglob("*.json"):
        file.write_bytes(
            as_json(json.loads(file.read_text())).replace("\n", "\r\n").encode("utf-16")
        )
    assert (
        replay("--data", flat.rename(flat.with_name("мои данные")))["episodes"] == clean["episodes"]
    )


def one(**changes):
    return json.dumps([RECORDS[0], RECORDS[1] | changes])


CLEAN_TABLE = table([HEADER, *ROWS])
BAD_EPISODES = {
    "viewpoint.json": (one(path=["e", "z"]), "episode 8_0: flat has no viewpoint 'z'"),
    "jump.json": (one(path=["e", "a"]), "episode 8_0: the path jumps from e to a"),
    "building.json": (one(scan="flatt"), "episode 8_0: building 'flatt' is not in"),
    "twice.json": (one(path_id=7), "record 2: the id 7_0 is used twice, first in record 1"),
    "twice.csv": (CLEAN_TABLE + table([[*ROWS[0][:4], "Go"]]), "line 5: the id 7_0 is used twice"),
    "empty.json": (one(instructions=["Go", " "]), "record 2, instructions, 1: is empty"),
    "empty.csv": (CLEAN_TABLE.replace(TEXTS[2], ""), "line 4: the instruction is empty"),
    "nan.json": (one(heading=math.nan), "record 2, heading: is NaN"),
    "nan text.json": (one(instructions=[math.nan]), "record 2, instructions, 0: is nan, not text"),
    "nan.csv": (CLEAN_TABLE.replace("0.25", "NaN"), "line 4, heading: is NaN"),
    "degrees.json": (one(heading=90), "record 2: heading is 90, which is over a full turn"),
    "grouped.json": (one(path_id="4,332"), "record 2, path_id: is '4,332', as a spreadsheet"),
    "cut.json": (one()[:-20], "cut short"),
    "cut.json.gz": (gzip.compress(one().encode())[:-20], "cut short or damaged"),
    "cut.csv": (CLEAN_TABLE[:-22], "line 4: has 4 of 5 cells"),
    "quote.csv": (CLEAN_TABLE.replace("=Stop", '"Stop'), "line 4: has a quote that is never"),
    "commas.csv": (CLEAN_TABLE.replace("0.25", "0,25"), "line 4: has 6 cells under 5 titles"),
    "code page.csv": (CLEAN_TABLE.encode("cp1252", "replace"), "line 2: is not UTF-8"),
    "pointer.json": ("version https://git-lfs.github.com/spec/v1\noid 1\n", "Git LFS pointer"),
    "page.json": ("<!DOCTYPE html><p>Sign in", "is a web page"),
    "book.xlsx": (b"PK\3\4\24\0", "in Excel, as CSV UTF-8"),
    "nothing.json": ("", "is empty"),
    "no header.csv": (table(ROWS), "no row of it is a header"),
    "other key.json": (one(scan=None, building="flat"), "Ignored: 'building'"),
    "long.json": (one(instructions=["a" * 20_001]), "the limit is 20,000"),
    "far.json": (one(path=["a", "b"] * 501), "at most 1000"),
    "deeper.json": ("[" * 100_000, "limit of 50 levels"),
}
BAD_PREDICTIONS = {
    "twice.json": (
        json.dumps([*PREDICTIONS, {"instr_id": "7_0", "path": "a"}]),
        "record 4: episode 7_0 is listed twice",
    ),
    "nan.json": (json.dumps(PREDICTIONS).replace("0.5", "NaN"), "record 1, episode 7_0, traj"),
    "far.json": (json.dumps({"instr_id": 1, "trajectory": [*"ab"] * 5001}), "limit of 10,000"),
}
BAD_CONFIGS = {
    "twice.yaml": (CONFIG + "seed: 2", "line 7: repeats 'seed'"),
    "thousand.yaml": ("budget: 1,500", "could mean 1500 or 1.5;"),
    "tabs.yaml": ("settings:\n\tsteps: 2", "indent with spaces, not tabs"),
    "deep.yaml": ("a: " + "[" * 5000, "limit of 50 levels"),
    "backslash.yaml": (r'out: "C:\new"', "single quotes if it has backslashes"),
    "loop.yaml": ("a: &a [*a]", "limit of 50 levels"),
    "aliases.yaml": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 30}]\n" for n in range(9)),
        "limit of 100,000 values",
    ),
}


@pytest.mark.parametrize(
    ("command", "name", "content", "cause"),
    [
        pytest.param(command, name, *case, id=f"{command[-1]} {name}")
        for command, cases in [
            (["run", "--agent", "navgpt", "--model", "hf/./absent", "--episodes"], BAD_EPISODES),
            (["score"], BAD_PREDICTIONS),
            (["run", "--config"], BAD_CONFIGS),
        ]
        for name, case in cases.items()
    ],
)
def test_a_refusal_names_its_file_and_record(
    cli, flat, tmp_path, monkeypatch, command, name, content, cause
):
    monkeypatch.setattr(
        "roomwalk.agents.parts.navigator.load_model", lambda *_: pytest.fail("model loaded")
    )
    result = cli(*command, save(tmp_path, name, content), "--data", flat)
    assert (result.status, result.out) == (2, "")
    assert name in result.error
    assert cause in result.error
    assert not (tmp_path / "runs").exists()


def test_a_blank_instruction_keeps_its_number(replay, flat, tmp_path):
    titles = ["path_id", "scan", "path", "instruction 1", "instruction 2", "instruction 3"]
    file = save(tmp_path, "e.csv", table([titles, [7, "flat", "a b", "One", "", "Three"]]))
    found = replay("--data", flat, "--episodes", file)["episodes"]
    assert {each["instr_id"]: each["instruction"] for each in found} == {
        "7_0": "One",
        "7_2": "Three",
    }


def test_results_and_episodes_are_not_taken_for_each_other(cli, replay, flat, tmp_path):
    results = replay("--data", flat, agent="random")["folder"] / "episodes.jsonl"
    renamed = save(tmp_path, "e.jsonl", results.read_text().replace("heading", "heading_degrees"))
    for file in (results, renamed):
        error = cli("run", "--agent", "stay", "--data", flat, "--episodes", file).error
        assert "--failed-in" in error
    episodes = save(tmp_path, "e.csv", CLEAN_TABLE)
    error = cli("score", episodes, "--data", flat, "--episodes", episodes).error
    assert "may be the reference" in error


def test_what_is_just_inside_the_limits_is_read(replay, flat, tmp_path):
    content = one(instructions=["[" * 20_000])
    found = replay("--data", flat, "--episodes", save(tmp_path, "edge.json", content))
    assert len(found["episodes"][2]["instruction"]) == 20_000


def test_the_size_limit_holds_after_gzip(cli, flat, tmp_path, monkeypatch):
    monkeypatch.setattr("roomwalk.data.limits.MOST_FILE_BYTES", 10_000)
    file = save(tmp_path, "p.json.gz", gzip.compress(b" " * 20_000 + b"[]"))
    assert "more than the limit" in cli("score", file, "--data", flat).error


def test_an_exemplar_file_as_people_edit_it(tmp_path):
    step = {"thought": "", "Action": "a", "OBSERVATION": "A hall."}
    edited = {"Instruction": "Go", "scan": "s", "path": [], "steps": [step]}
    file = write_json(tmp_path / "e.json", {"embedder": "e", "exemplars": [edited, edited]})
    (exemplar,) = ExemplarMemory.read(file).exemplars
    assert exemplar.summary() == "Action: a\nObservation: A hall."
