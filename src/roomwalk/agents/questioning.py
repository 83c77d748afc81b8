"""TINA's question-answering interaction: questions from a thought, answers for each candidate."""

import re
from collections.abc import Mapping, Sequence

from roomwalk.agents.conversation import Conversation
from roomwalk.agents.templates import Templates
from roomwalk.perception.answering import Answerer
from roomwalk.perception.looking import candidate_view
from roomwalk.world.observation import Candidate, Observation

UNANSWERED = "unknown"
_TOKENS_PER_QUESTION = 24
_TOKENS_PER_ANSWER = 24


class Mute:
    """Stands in for the VQA model in a dry run."""

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        return [UNANSWERED for _ in questions]


class Questioner:
    """With no `answerer`, or no pictures, the LLM answers from that direction's stored text."""

    def __init__(self, templates: Templates, count: int, answerer: Answerer | None) -> None:
        self._templates, self._count, self._answerer = templates, count, answerer

    def questions(self, llm: Conversation, instruction: str, thought: str) -> list[str]:
        prompt = self._templates.render(
            "tina_questions", instruction=instruction, thought=thought, count=self._count
        )
        reply = llm.ask(prompt, purpose="questions", max_tokens=_TOKENS_PER_QUESTION * self._count)
        return parse_questions(reply)[: self._count]

    def answers(
        self,
        llm: Conversation,
        observation: Observation,
        candidates: Sequence[Candidate],
        questions: Sequence[str],
    ) -> Mapping[str, list[str]]:
        if not questions:
            return {}
        if self._answerer and observation.pictures:
            return {
                each.id: self._answerer.answer(candidate_view(observation, each), questions)
                for each in candidates
            }
        # Candidates in one sector share its text, so they share one call.
        views = {(each.sector, each.caption): each for each in candidates}
        read = {key: self._read(llm, observation, each, questions) for key, each in views.items()}
        return {each.id: read[each.sector, each.caption] for each in candidates}

    def _read(
        self, llm: Conversation, seen: Observation, candidate: Candidate, questions: Sequence[str]
    ) -> list[str]:
        prompt = self._templates.render(
            "tina_answers",
            sector=seen.sectors[candidate.sector],
            candidate=candidate,
            questions=questions,
        )
        reply = llm.ask(prompt, purpose="answers", max_tokens=_TOKENS_PER_ANSWER * len(questions))
        return parse_answers(reply, questions)


def parse_questions(reply: str) -> list[str]:
    # A full stop ends a sentence only before a space, and so not in "1.5 m".
    sentences = re.split(
        r"(?<=[?:])|(?<=[.)])\s+(?=[A-Z\"*])|\n|^\W*\d+[.)]\s", reply, flags=re.MULTILINE
    )
    found = (each.strip(" \t\"'`*_-\u2022[{,") for each in sentences)
    return list(dict.fromkeys(each for each in found if each.endswith("?") and " " in each))


def parse_answers(reply: str, questions: Sequence[str]) -> list[str]:
    """One for each question. An answer that cannot be matched to its question stays unknown."""
    pieces = re.split(r"(?m)^\W*(?:A|Answer )?(\d+)[.:)]\**\s+", reply)
    numbered = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    lines = [line for line in reply.splitlines() if line.strip()]
    if not numbered and len(lines) == len(questions):
        numbered = {str(number): line for number, line in enumerate(lines, 1)}
    answers = []
    for number, question in enumerate(questions, 1):
        # Models often repeat the question first, and may run out of tokens in the middle of it.
        answer = " ".join(numbered.get(str(number), "").rpartition("?")[2].split()).strip(" *-:.")
        answers.append(
            UNANSWERED if f"{question} ".startswith(f"{answer} ") or not answer else answer
        )
    return answers
