"""Your own model back end: anything that turns messages into a reply.

    python examples/own_backend.py

This one tosses a coin, so that it runs anywhere. Put the call to your model in `complete`.
"""

import random

import roomwalk
from roomwalk import ChatModel, Reply, Request, Usage


class CoinModel(ChatModel):
    def complete(self, request: Request) -> Reply:
        prompt = "\n".join(message.text for message in request.messages)
        if request.choices:  # The agent wants an action, and these are the valid ones.
            choice = random.Random(request.seed).choice(request.choices)
            text = f"Thought: One way is as good as another.\nAction: {choice}"
        else:
            text = "I cannot tell."
        usage = Usage(
            calls=1, prompt_tokens=len(prompt.split()), completion_tokens=len(text.split())
        )
        return Reply(text, usage=usage)


if __name__ == "__main__":
    run = roomwalk.run(data="sample", agent="navgpt", model=CoinModel())
    print(f"SR {run.metrics.sr:.1f} after {run.metrics.usage.calls} calls")
    print(f"Report: {roomwalk.write_report(run)}")
