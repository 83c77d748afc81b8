"""Seconds an episode with the tuned hf/ back end, and with plain `generate` on the same prompts.

python -m benchmarks.local_model [--agents retrieval] [--llama-server PROGRAM --gguf FILE]

The real model writes every thought, and its action is then replaced by the right one, so each
agent walks the same route. `generate` is made to write exactly as many tokens as that reply had.
Times are CPU seconds divided by the threads, so that other work on the machine changes them little.
"""

import argparse
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace

import openai
import psutil
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import roomwalk
from benchmarks.oracle import Oracle
from roomwalk.hardware import pick_device, pick_dtype
from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.local.model import render_prompt
from roomwalk.llm.settings import ModelSettings


def now():
    return time.process_time() / torch.get_num_threads()


class Steered(ChatModel):
    def __init__(self, model, oracle):
        self._model, self._oracle = model, oracle
        self.exchanges, self.seconds = [], 0.0

    def complete(self, request):
        started = now()
        reply = self._model.complete(request)
        self.seconds += now() - started
        text = f"{reply.text.rpartition('Action:')[0]}Action: {self._oracle.best(request.choices)}"
        self.exchanges.append((request, text))
        return replace(reply, text=text, probabilities={})


def plain_seconds(model, tokenizer, exchanges):
    started = now()
    for request, text in exchanges:
        prompt = tokenizer(render_prompt(tokenizer, request.messages, False), return_tensors="pt")
        length = len(tokenizer.encode(text))
        model.generate(**prompt, min_new_tokens=length, max_new_tokens=length, do_sample=False)
    return now() - started


@contextmanager
def llama_server(program, gguf):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    threads = str(torch.get_num_threads())
    command = [
        program,
        "-m",
        gguf,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "8192",
        "-np",
        "1",
        "-t",
        threads,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            client = openai.OpenAI(
                base_url=f"http://127.0.0.1:{port}/v1", api_key="none", max_retries=10
            )
            client.models.list()
            yield client, psutil.Process(server.pid)
        finally:
            server.kill()


def llama_seconds(flags, tokenizer, exchanges):
    with llama_server(flags.llama_server, flags.gguf) as (client, server):
        started = sum(server.cpu_times()[:2])
        for request, text in exchanges:
            client.chat.completions.create(
                model="local",
                messages=[{"role": each.role, "content": each.text} for each in request.messages],
                max_tokens=len(tokenizer.encode(text)),
                temperature=0,
                extra_body={"ignore_eos": True},
            )
        return (sum(server.cpu_times()[:2]) - started) / torch.get_num_threads()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--agents", nargs="+", default=["navgpt", "retrieval", "planner", "guided"])
    parser.add_argument("--sample", type=int, default=2)
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--llama-server", help="llama.cpp's llama-server")
    parser.add_argument("--gguf", help="the same model, as GGUF")
    flags = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(flags.model)
    plain = AutoModelForCausalLM.from_pretrained(flags.model, dtype=pick_dtype(pick_device("cpu")))
    settings = ModelSettings(max_tokens=flags.max_tokens, cache=False, device="cpu")
    print(
        f"{flags.model}, {plain.dtype}, {torch.get_num_threads()} threads, {flags.sample} episodes"
    )
    for agent in flags.agents:
        with Oracle().watching() as oracle, tempfile.TemporaryDirectory() as out:
            tuned = Steered(load_model(f"hf/{flags.model}", settings), oracle)
            roomwalk.run(agent=agent, model=tuned, sample=flags.sample, out=out)
        seconds = {
            "hf/": tuned.seconds,
            "generate": plain_seconds(plain, tokenizer, tuned.exchanges),
        }
        if flags.llama_server:
            seconds["llama.cpp"] = llama_seconds(flags, tokenizer, tuned.exchanges)
        cells = [f"{name} {each / flags.sample:.1f} s" for name, each in seconds.items()]
        ratio = (
            f"hf/ is {seconds['generate'] / tuned.seconds:.2f} times as fast"
            if tuned.seconds
            else ""
        )
        print(
            f"{agent:<10}{len(tuned.exchanges) / flags.sample:.1f} calls",
            *cells,
            ratio,
            sep="  ",
            flush=True,
        )


if __name__ == "__main__":
    main()
