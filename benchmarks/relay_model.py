"""Let a person, or a model with no API, answer an agent's prompts through plain files.

python -m benchmarks.relay_model FOLDER --agent planner --data R2R --buildings 40 --out runs/planner

It walks one episode in each of several buildings, all at once. Each round's prompts go to
FOLDER/1/prompts_N.txt, and the walk goes on when answers_N.txt appears beside it. That file says
how to answer. It leaves out whatever its reader has already read, and holds nothing but prompts.
With `--readers 4`, folders 1 to 4 share the episodes. Keep `--out` from the readers: it holds the
right paths. Started again with another `--out`, it takes the answers so far from the files.
"""

import argparse
import random
import re
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.estimate import rough_tokens
from roomwalk.storage import write_text

HOW_TO_ANSWER = """\
You are the language model of a navigation agent, in several separate walks at once. Each prompt
below stands under the number of its walk. A prompt that opens as an earlier one of that walk did
starts with [...], and shows only what is new. Answer from the prompts alone, as well as you can.

Write all replies to {answers}, each under its walk's heading, and end with a line END:

### 1
(the reply, in the form that the prompt asks for)
### 2
(the reply)
END

The next round then appears as prompts_2.txt, to be answered in answers_2.txt, and so on.
"""
ALL_DONE = "Every walk has ended. There is nothing more to answer.\n"


class Walk:
    """The calls of one episode."""

    def __init__(self):
        self.thread, self.earlier = threading.current_thread(), []
        self.request = self.reply = None

    @property
    def is_waiting(self):
        return self.reply is not None and not self.reply.done()

    def new_text(self):
        lines = self._lines()
        shared = max((shared_opening(lines, old) for old in self.earlier), default=0)
        return "\n".join(["[...]"] * bool(shared) + lines[shared:])

    def answer(self, text):
        self.earlier.append([*self._lines(), "[assistant]", *text.splitlines()])
        self.reply.set_result(text)

    def _lines(self):
        turns = [message for message in self.request.messages if message.role != "system"]
        texts = [turns[0].text, *(f"[{turn.role}]\n{turn.text}" for turn in turns[1:])]
        return "\n".join(texts).splitlines()


def shared_opening(lines, others):
    same = [line == other for line, other in zip(lines, others, strict=False)]
    return [*same, False].index(False)


class Relay(roomwalk.ChatModel):
    """The runner gives each episode a thread, so a thread is a walk."""

    def __init__(self, folder, episodes, readers):
        self._folder, self._readers, self._walks = folder, readers, {}
        self._all_started = threading.Barrier(episodes, action=self._start_rounds)
        self.rounds = []

    def complete(self, request):
        is_first = threading.current_thread() not in self._walks
        walk = self._walks.setdefault(threading.current_thread(), Walk())
        walk.request = request
        walk.reply = Future()
        if is_first:
            self._all_started.wait()
        text = walk.reply.result()
        read = sum(rough_tokens(message.text) for message in request.messages)
        return roomwalk.Reply(text, usage=roomwalk.Usage(1, read, rough_tokens(text)))

    def _start_rounds(self):
        walks = sorted(self._walks.values(), key=Walk.new_text)
        for reader in range(self._readers):
            arguments = self._folder / str(reader + 1), walks[reader :: self._readers]
            self.rounds.append(threading.Thread(target=relay_rounds, args=arguments, daemon=True))
            self.rounds[-1].start()


def relay_rounds(folder, walks):
    folder.mkdir(parents=True, exist_ok=True)
    systems, number = set(), 0
    while True:
        number += 1
        while any(walk.thread.is_alive() and not walk.is_waiting for walk in walks):
            time.sleep(0.05)
        waiting = {str(label): walk for label, walk in enumerate(walks, 1) if walk.is_waiting}
        prompts, answers = (folder / f"{name}_{number}.txt" for name in ("prompts", "answers"))
        if not waiting:
            write_text(prompts, ALL_DONE)
            return
        blocks = [HOW_TO_ANSWER.format(answers=answers.name)] * (number == 1)
        for message in (walk.request.messages[0] for walk in waiting.values()):
            if message.role == "system" and message.text not in systems:
                systems.add(message.text)
                blocks.append(f"The system prompt, for every walk and round:\n\n{message.text}\n")
        blocks += [f"### {label}\n{walk.new_text()}\n" for label, walk in waiting.items()]
        write_text(prompts, "\n".join(blocks))
        for label, text in wait_for_answers(answers).items():
            if label in waiting:  # A walk that was left out is asked again.
                waiting[label].answer(text)


def wait_for_answers(file):
    while not (file.exists() and (text := file.read_text("utf-8").rstrip()).endswith("END")):
        time.sleep(0.5)
    _, *pieces = re.split(r"(?m)^### *(\d+) *$", text.removesuffix("END"))
    return dict(zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True))


def one_in_each_building(episodes, count, skipped, seed):
    rng = random.Random(seed)
    buildings = rng.sample(sorted({episode.scan for episode in episodes} - set(skipped)), count)
    return [
        rng.choice([episode.instr_id for episode in episodes if episode.scan == building])
        for building in buildings
    ]


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--agent", required=True)
    parser.add_argument("--data", required=True)
    parser.add_argument("--out", required=True, help="a new run folder")
    parser.add_argument("--split", default="train")
    parser.add_argument("--buildings", type=int, default=40, help="how many")
    parser.add_argument("--skip", nargs="*", default=[], help="buildings to leave out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--readers", type=int, default=1)
    flags = parser.parse_args(arguments)
    if Path(flags.out).exists() or flags.buildings < 2:
        parser.error("Give a new --out, and at least 2 --buildings.")
    episodes = DataFolder(flags.data).split(flags.split)
    ids = one_in_each_building(episodes, flags.buildings, flags.skip, flags.seed)
    model = Relay(flags.folder, len(ids), flags.readers)
    options = {name: getattr(flags, name) for name in ("agent", "data", "split", "out")}
    run = roomwalk.run(**options, ids=ids, model=model, concurrency=len(ids))
    for rounds in model.rounds:
        rounds.join()
    print(roomwalk.compare(run))


if __name__ == "__main__":
    main()
