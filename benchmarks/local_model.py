"""hf/ against plain `generate` and llama.cpp: tokens read and written a second.

python -m benchmarks.local_model [--dtypes float32 int8] [--gguf F32.gguf Q8_0.gguf]

For --gguf, compile llama.cpp for this CPU (pip install --no-binary llama-cpp-python
llama-cpp-python), and make the files with its convert_hf_to_gguf.py --outtype f32, f16 or q8_0.

Reading is a prompt of 512 tokens, and writing is 32 more, one at a time. Times are CPU seconds over
the threads, which other work changes little.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import torch
from rich.console import Console
from rich.table import Table
from transformers import AutoModelForCausalLM

from roomwalk.hardware import pick_device, pick_dtype
from roomwalk.llm.local.model import TransformersModel
from roomwalk.llm.settings import ModelSettings

READ, WRITTEN = 512, 32


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return (time.process_time() - started) / torch.get_num_threads()


def ours(name, dtype):
    engine = TransformersModel(name, ModelSettings(device="cpu", dtype=dtype))._engine

    def generate(prompt, count):
        tokens = list(prompt)
        with torch.inference_mode(), engine.cache_for(tokens) as cache:
            for _ in range(count):
                tokens.append(int(engine.logits(cache, tokens).argmax()))

    return generate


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--dtypes", nargs="+", default=["int8", "auto"])
    parser.add_argument("--gguf", nargs="+", type=Path, default=[], help="the same model")
    flags = parser.parse_args()

    rows = {f"hf/ {dtype}": speeds(ours(flags.model, dtype), True) for dtype in flags.dtypes}
    if "auto" in flags.dtypes:
        rows["generate"] = speeds(plain_generate(flags.model), False)
    rows |= {f"llama.cpp {file.stem}": speeds(llama_cpp(file), True) for file in flags.gguf}
    auto = pick_dtype(pick_device("cpu"))
    print(f"{flags.model}, {torch.get_num_threads()} threads; auto is {auto}")
    table = Table("", "read a second", "written a second")
    for name, rates in rows.items():
        table.add_row(name, *(f"{rate:.1f}" for rate in rates))
    Console().print(table)


if __name__ == "__main__":
    main()
