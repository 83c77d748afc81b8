"""An agent with a prompt and settings of its own, and a model that takes the first option."""

import roomwalk
from roomwalk.agents.base import Decision, Notes, Prepared
from roomwalk.llm.chat import ChatModel, Reply, Usage
from roomwalk.perception.looking import candidate_view  # noqa: F401
from roomwalk.world.observation import Candidate, Sector, SeenObject  # noqa: F401


class First(ChatModel):
    revision = "1"

    def complete(self, request):
        return Reply(f"Action: {request.choices[0]}", usage=Usage(1, 10, 2))


class AskingSettings(roomwalk.Settings):
    temperature: float = 0.3


class Asking(roomwalk.Agent):
    uses_llm = True
    settings_type = AskingSettings

    @classmethod
    def prepare(cls, settings, supplies):
        return Prepared(lambda briefing: cls(briefing, settings))

    def decide(self, observation):
        ways = [way.id for way in observation.candidates]
        choice = self.llm.choose(f"{self.instruction} Pick from {ways}.", [*ways, "finished"])
        return Decision.of(choice.option, Notes(thought=observation.summary))


if __name__ == "__main__":
    run = roomwalk.run(data="sample", agent=Asking, model=First(), limit=4, max_steps=2)
    print(run.folder, run.metrics.episodes, run.metrics.paid_usage.calls)
