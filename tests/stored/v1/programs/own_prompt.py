"""Your own prompt: a file in prompts/ replaces the built-in template of the same name.

python examples/own_prompt.py ollama/qwen3:8b [BASE_URL]
roomwalk run --agent navgpt --model ollama/qwen3:8b --set prompts=examples/prompts
"""

import argparse
from pathlib import Path

import roomwalk

parser = argparse.ArgumentParser(description="Compare the prompts in prompts/ with the built-in.")
parser.add_argument("model", help="such as ollama/qwen3:8b")
parser.add_argument("base_url", nargs="?")
server = vars(parser.parse_args())

built_in, ours = (
    roomwalk.run(data="sample", agent="navgpt", settings=settings, **server)
    for settings in ({}, {"prompts": Path(__file__).parent / "prompts"})
)
print(roomwalk.compare(built_in, ours, names=["built-in prompt", "courier prompt"]))
