"""What the prompts hold and cost, against a scripted server that is always right.

python -m benchmarks.prompt_tokens --data R2R --split val_unseen --sample 300
python -m benchmarks.prompt_tokens --data R2R --episodes R2R_val_unseen_instr_100.json

Tokens are SmolLM2's, of the messages as they go over the wire. This measures the harness, never
navigation.
"""

import argparse
import re
import tempfile

from transformers import AutoTokenizer

import roomwalk
from benchmarks.oracle import Oracle
from roomwalk.data.folder import DataFolder
from roomwalk.encoders.minilm import MINILM
from roomwalk.evaluation.exemplars import default_file
from roomwalk.retrieval.exemplars import ExemplarMemory
from tests.scripted_server import ScriptedServer, completion

FILLER = re.compile(
    r"series of|collection of|various|different|the scene|depict|featuring|viewed|view of|close-up"
    r"|perspective|ceiling|light fixture|light switch|cleaning|cleaned|background|\ba (wo)?man\b",
    re.IGNORECASE,
)


def has_filler(prompt):
    """In our own text: the instruction, and the plan made from it, may say anything."""
    return bool(FILLER.search(re.sub(r"(?m)^(Instruction:|Plan:|finished\)).*", "", prompt)))


def has_twins(prompt):
    options = re.findall(r"(?m)^[A-Z]\d?\) (.*)", prompt)
    return len(set(options)) < len(options)


def is_cut(exemplar):
    """Whether a thought or observation is not shown whole, or stops short of a full stop."""
    whole = {text for step in exemplar.steps for text in (step.thought, step.observation)}
    shown = re.findall(r"(?m)^(Thought|Observation): (.*)", exemplar.summary())
    return any(
        not text.endswith(".")
        or text.endswith("...")
        or not any(re.match(rf"{re.escape(text[:-1])}[.,]", each) for each in whole)
        for _, text in shown
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--split")
    parser.add_argument("--episodes")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--agents", nargs="*", default=["navgpt", "mapgpt", "planner", "guided"])
    parser.add_argument("--exemplars", type=int, default=20, help="how many to check; 0 for none")
    flags = vars(parser.parse_args())
    agents, exemplars = flags.pop("agents"), flags.pop("exemplars")
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-360M-Instruct")

    def script(body):
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        prompts.append(body["messages"][-1]["content"])
        text = tokenizer.apply_chat_template(
            body["messages"], add_generation_prompt=True, tokenize=False
        )
        wants_plan = any(name.endswith("plan") for name in fields)
        reply = oracle.reply(oracle.best(fields["action"]["enum"]), wants_plan)
        usage = {"prompt_tokens": len(tokenizer.encode(text)), "completion_tokens": 1}
        return completion(reply, usage=usage)

    print("agent     episodes  calls  prompt tokens  with filler  with twins")
    with Oracle().watching() as oracle, ScriptedServer(script, keep_requests=False) as server:
        for agent in agents:
            prompts = []
            with tempfile.TemporaryDirectory() as out:
                metrics = roomwalk.run(
                    **flags,
                    agent=agent,
                    settings={"cache": False},
                    concurrency=1,
                    out=out,
                    **server.arguments,
                ).metrics
            calls, tokens = (each / metrics.episodes for each in metrics.usage.counts()[:2])
            filler, twins = (sum(map(f, prompts)) / len(prompts) for f in (has_filler, has_twins))
            print(
                f"{agent:<10}{metrics.episodes:>8}{calls:>7.2f}{tokens:>15,.0f}"
                f"{filler:>13.1%}{twins:>12.1%}"
            )
    if exemplars:
        file = default_file(DataFolder(flags["data"]), (), MINILM, exemplars)
        pool = ExemplarMemory.read(file).exemplars
        print(f"Exemplars cut in mid-sentence: {sum(map(is_cut, pool))} of {len(pool)}")


if __name__ == "__main__":
    main()
