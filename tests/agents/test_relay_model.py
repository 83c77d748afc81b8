import re
import threading
import time

import roomwalk
from benchmarks.relay_model import ALL_DONE, Relay


def test_walks_are_answered_in_rounds_with_nothing_repeated(tmp_path):
    def read():
        for number, action in enumerate(["A", "nonsense", "finished", None], 1):
            file = tmp_path / f"1/prompts_{number}.txt"
            while not file.exists():
                time.sleep(0.02)
            rounds.append(file.read_text("utf-8"))
            labels = dict.fromkeys(re.findall(r"(?m)^### \d+$", rounds[-1]))
            replies = "".join(f"{label}\nAction: {action}\n" for label in labels)
            (tmp_path / f"1/answers_{number}.txt").write_text(f"{replies}END")

    rounds, reader = [], threading.Thread(target=read, daemon=True)
    reader.start()
    options = {"data": "sample", "agent": "planner", "sample": 2, "concurrency": 2}
    run = roomwalk.run(**options, model=Relay(tmp_path, 2, readers=1), out=tmp_path / "run")
    reader.join(10)
    assert [(len(record.path), record.end) for record in run.episodes()] == [(2, "finished")] * 2
    assert [text.count("Instruction:") for text in rounds] == [2, 0, 0, 0]
    assert [text.count("You follow a route") for text in rounds] == [1, 0, 0, 0]
    assert [text.count("Here:") for text in rounds] == [2, 2, 0, 0]
    assert rounds[-1] == ALL_DONE
