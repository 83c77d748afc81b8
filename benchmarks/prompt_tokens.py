"""Prompt tokens an episode, by SmolLM2's tokenizer, against a scripted server that is always right.

python -m benchmarks.prompt_tokens EPISODES.json
"""

import sys
import tempfile

from transformers import AutoTokenizer

import roomwalk
from benchmarks.oracle import Oracle
from tests.scripted_server import ScriptedServer, completion

ORIGINAL_NAVGPT = 11_258  # Its own code, on NavGPT's R2R_val_unseen_instr_100.json.


def main(episodes):
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-360M-Instruct")

    def script(body):
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        prompt = tokenizer.apply_chat_template(
            body["messages"], add_generation_prompt=True, tokenize=False
        )
        reply = oracle.reply(oracle.best(fields["action"]["enum"]), "plan" in fields)
        return completion(reply, usage={"prompt_tokens": len(tokenizer.encode(prompt))})

    print("agent     calls  prompt tokens  share of the original NavGPT's")
    with Oracle().watching() as oracle, ScriptedServer(script) as server:
        for agent in ("navgpt", "planner", "guided"):
            with tempfile.TemporaryDirectory() as out:
                metrics = roomwalk.run(
                    episodes=episodes,
                    agent=agent,
                    settings={"cache": False},
                    concurrency=1,
                    out=out,
                    **server.arguments,
                ).metrics
            calls, tokens = (each / metrics.episodes for each in metrics.usage.counts()[:2])
            print(f"{agent:<9}{calls:>6.2f}{tokens:>15,.0f}{tokens / ORIGINAL_NAVGPT:>7.0%}")


if __name__ == "__main__":
    main(sys.argv[1])
