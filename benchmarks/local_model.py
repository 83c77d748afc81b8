"""hf/ against plain `generate` and llama.cpp: reading, writing, and seconds an episode.

python -m benchmarks.local_model [--dtypes float32 int8] [--gguf F32.gguf Q8_0.gguf]

For --gguf, compile llama.cpp for this CPU (pip install --no-binary llama-cpp-python
llama-cpp-python), and make the files with its convert_hf_to_gguf.py --outtype f32, f16 or q8_0.

Reading is a prompt of 512 tokens, and writing is 32 more, one at a time. For the episodes, the
step test leads the agent along the reference path with hf/, once for each dtype. The others get
the last one's prompts and write as many tokens. Times are CPU seconds over the threads, which other
work changes little.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import torch
from tabulate import tabulate
from transformers import AutoModelForCausalLM, AutoTokenizer

import roomwalk
from roomwalk.hardware import pick_device, pick_dtype
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.local.model import TransformersModel
from roomwalk.llm.local.template import render_prompt
from roomwalk.llm.settings import ModelSettings

READ, WRITTEN = 512, 32


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return (time.process_time() - started) / torch.get_num_threads()


class Ours(ChatModel):
    """Notes each prompt, how many tokens its reply had, and the time."""

    def __init__(self, name, **settings):
        self._model = TransformersModel(name, ModelSettings(device="cpu", **settings))
        self.calls, self.seconds = [], 0.0

    def complete(self, request):
        replies = []
        self.seconds += seconds(lambda: replies.append(self._model.complete(request)))
        self.calls.append((request.messages, replies[0].usage.completion_tokens))
        return replies[0]

    def __call__(self, prompt, count):
        engine, tokens = self._model._engine, list(prompt)
        with torch.inference_mode(), engine.cache_for(tokens) as cache:
            for _ in range(count):
                tokens.append(int(engine.logits(cache, tokens).argmax()))


def plain_generate(name):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=pick_dtype(pick_device("cpu")))
    return lambda prompt, count: model.generate(
        torch.tensor([prompt]), min_new_tokens=count, max_new_tokens=count, do_sample=False
    )


def llama_cpp(file):
    """It reuses the start that a prompt shares with the one before."""
    from llama_cpp import Llama

    threads = dict.fromkeys(("n_threads", "n_threads_batch"), torch.get_num_threads())
    model = Llama(str(file), n_ctx=8192, flash_attn=True, verbose=False, **threads)
    return lambda prompt, count: list(islice(model.generate(prompt, temp=0), count))


def speeds(engine, reuses_prompt):
    """Tokens a second, read and written."""
    engine([50] * 8, 2)  # Warms it up.
    prompt = list(range(100, 100 + READ))
    reading = seconds(engine, prompt, 1)
    writing = seconds(engine, prompt, WRITTEN) - (0 if reuses_prompt else reading)
    return [READ / reading, (WRITTEN if reuses_prompt else WRITTEN - 1) / writing]


def measure_ours(flags, dtype):
    """Its row and, for each agent, the prompts with the lengths of their replies."""
    tokenizer = AutoTokenizer.from_pretrained(flags.model)
    ours, episodes = Ours(flags.model, max_tokens=flags.max_tokens, dtype=dtype), []
    row = [f"hf/ {dtype}", *speeds(ours, reuses_prompt=True)]
    for agent in flags.agents:
        ours.calls, ours.seconds = [], 0.0
        test = roomwalk.step_test(agent=agent, model=ours, split=flags.split, sample=flags.sample)
        assert not test.errors, test.errors
        row.append(ours.seconds / flags.sample)
        texts = [(render_prompt(tokenizer, asked, False), count) for asked, count in ours.calls]
        episodes.append(
            [(tokenizer.encode(text, add_special_tokens=False), n) for text, n in texts]
        )
        print(f"{agent}, {dtype}: {test.usage}")
    return row, episodes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--agents", nargs="+", default=["planner", "navgpt"])
    parser.add_argument("--split", default="val_seen")
    parser.add_argument("--sample", type=int, default=2)
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--dtypes", nargs="+", default=["int8", "auto"])
    parser.add_argument("--gguf", nargs="+", type=Path, default=[], help="the same model")
    flags = parser.parse_args()

    rows = []
    for dtype in flags.dtypes:
        row, episodes = measure_ours(flags, dtype)
        rows.append(row)
    for file in [None] * ("auto" in flags.dtypes) + flags.gguf:
        engine = llama_cpp(file) if file else plain_generate(flags.model)
        rows.append([f"llama.cpp {file.stem}" if file else "generate", *speeds(engine, bool(file))])
        for calls in episodes:
            rows[-1].append(sum(seconds(engine, *call) for call in calls) / flags.sample)
    auto = pick_dtype(pick_device("cpu"))
    print(f"{flags.model}, {torch.get_num_threads()} threads; auto is {auto}")
    headers = ["", "read a second", "written a second", *(f"{each}, s" for each in flags.agents)]
    print(tabulate(rows, headers, floatfmt=".1f"))


if __name__ == "__main__":
    main()
