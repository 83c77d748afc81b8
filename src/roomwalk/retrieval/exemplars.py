"""The exemplar memory: successful routes, found by the likeness of their instructions."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from roomwalk.data.formats.fields import AnyKeyCase
from roomwalk.data.formats.files import checked, read_json
from roomwalk.encoders.embedder import embed_cached, load_embedder
from roomwalk.errors import InputError
from roomwalk.storage import fingerprint, require_version, write_text

FORMAT_VERSION = 1
_SAME_TEXT_COSINE = 0.999
_SUMMARY_CHARACTERS = 1600  # About 500 tokens.


class TraceStep(AnyKeyCase, extra="forbid"):
    thought: str
    action: str
    observation: str = ""
    direction: str = ""
    """Where the action led, which says more than an id from another building."""
    ways: list[str] = Field(default_factory=list)
    """The way taken and its nearest rivals, from left to right."""

    def text(self, brief: bool) -> str:
        """`brief` keeps the thought's first sentence and the observation's first clause."""
        thought, observation = self.thought, self.observation
        if brief:
            thought = re.split(r"(?<=[.!?])\s+(?=[A-Z])", thought)[0]
            observation = observation and f"{re.split(r'[,;] ', observation)[0].rstrip('.')}."
        # It must still open like an id, or models learn that `finished` is all they can write.
        start_of_id = self.action if len(self.action) < 32 else f"{self.action[:4]}..."
        lines = {
            "Ways": "; ".join(self.ways),
            "Thought": thought,
            "Action": f"{start_of_id} ({self.direction})" if self.direction else self.action,
            "Observation": observation,
        }
        return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


class Exemplar(AnyKeyCase, extra="forbid"):
    instruction: str
    scan: str
    path: list[str]
    """The reference path, so that an evaluation of that path can be refused."""
    steps: list[TraceStep] = Field(min_length=1)
    embedding: list[FiniteFloat] = Field(default_factory=list)

    @property
    def route(self) -> tuple[str, ...]:
        return (self.scan, *self.path)

    def summary(self) -> str:
        """The trace within its budget, by briefer steps and then fewer. No sentence is cut."""
        for brief in (False, True):
            steps = [step.text(brief) for step in self.steps]
            if len(text := "\n".join(steps)) <= _SUMMARY_CHARACTERS:
                return text
        while len(text) > _SUMMARY_CHARACTERS and len(steps) > 2:
            del steps[len(steps) // 2]
            middle = (len(steps) + 1) // 2
            text = "\n".join([*steps[:middle], "(more steps)", *steps[middle:]])
        return text


class ExemplarMemory(BaseModel):
    format_version: int = FORMAT_VERSION
    embedder: str
    exemplars: list[Exemplar] = Field(min_length=1)

    @classmethod
    def embed(cls, exemplars: Sequence[Exemplar], embedder: str) -> "ExemplarMemory":
        vectors = load_embedder(embedder).embed([exemplar.instruction for exemplar in exemplars])
        embedded = [
            exemplar.model_copy(
                update={"embedding": [round(value, 6) for value in vector.tolist()]}
            )
            for exemplar, vector in zip(exemplars, vectors, strict=True)
        ]
        return cls(embedder=embedder, exemplars=embedded)

    @classmethod
    def read(cls, path: Path) -> "ExemplarMemory":
        content = read_json(path)
        if isinstance(content, dict) and "format_version" in content:
            require_version(path, content["format_version"], FORMAT_VERSION)
        memory = checked(path, content, TypeAdapter(cls), "a file from `roomwalk exemplars`")
        # Files that were joined repeat exemplars, and a prompt would show one several times.
        distinct = {
            exemplar.model_dump_json(exclude={"embedding"}): exemplar
            for exemplar in memory.exemplars
        }
        return memory.model_copy(update={"exemplars": list(distinct.values())})

    @property
    def fingerprint(self) -> str:
        """Not of the embeddings: their last digits vary with the machine that built the file."""
        texts = [exemplar.model_dump_json(exclude={"embedding"}) for exemplar in self.exemplars]
        return fingerprint(self.embedder, *texts)

    @property
    def routes(self) -> list[tuple[str, ...]]:
        """For `Prepared`, so that a run on one of these paths is refused."""
        return [exemplar.route for exemplar in self.exemplars]

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json() + "\n")

    def check_embedder(self, path: Path) -> None:
        size = len(load_embedder(self.embedder).embed_query("Walk on."))
        if any(len(exemplar.embedding) not in (0, size) for exemplar in self.exemplars):
            raise InputError(
                f"{path}: its embeddings are not the {size} numbers that {self.embedder} makes. "
                "Build it again with `roomwalk exemplars`."
            )

    def with_edits_embedded(self) -> "ExemplarMemory":
        """An instruction that was edited or added must be found by its own words."""
        texts = [exemplar.instruction for exemplar in self.exemplars]
        vectors = embed_cached(load_embedder(self.embedder), texts)
        exemplars = [
            exemplar
            if exemplar.embedding
            and vector @ exemplar.embedding > _SAME_TEXT_COSINE * np.linalg.norm(exemplar.embedding)
            else exemplar.model_copy(update={"embedding": vector.tolist()})
            for exemplar, vector in zip(self.exemplars, vectors, strict=True)
        ]
        return self.model_copy(update={"exemplars": exemplars})

    def nearest(self, instruction: str, count: int) -> list[Exemplar]:
        """The most similar by cosine (equation 8), best first."""
        query = load_embedder(self.embedder).embed_query(instruction)
        stored = np.array([exemplar.embedding for exemplar in self.exemplars])
        cosines = stored @ query / np.linalg.norm(stored, axis=1).clip(1e-9)
        return [self.exemplars[index] for index in np.argsort(-cosines, kind="stable")[:count]]
