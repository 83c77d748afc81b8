"""What an agent notes about a step."""

from pydantic import BaseModel, ConfigDict, Field


class Notes(BaseModel):
    """Why an agent chose as it did. All of it is optional, and goes into the step's record."""

    # JSON has no NaN, so a record with one could be written and never read.
    model_config = ConfigDict(allow_inf_nan=False)

    thought: str = ""
    decided_by: str = ""
    probabilities: dict[str, float] = Field(default_factory=dict)
    """By viewpoint id, `finished`, and `finished at ID` for a place passed earlier."""
    advice: dict[str, float] = Field(default_factory=dict)
    """What the model that `guided` asked thought of each option, adding up to 1."""
    labels: dict[str, str] = Field(default_factory=dict)
    """The short name under which the model was shown each viewpoint."""
    sector_scores: list[float] = Field(default_factory=list)
    pruned_sectors: list[int] = Field(default_factory=list)
    exemplars: list[str] = Field(default_factory=list)
    """The instructions of the exemplars in the prompt."""
    questions: list[str] = Field(default_factory=list)
    answers: dict[str, list[str]] = Field(default_factory=dict)
    """By viewpoint id, one for each question."""
    memory: str = ""
    """What this step added to the agent's memory."""
    attended_words: dict[str, list[str]] = Field(default_factory=dict)
    """By option: the words of the instruction that its score leaned on most."""
    reply_fields: dict[str, str] = Field(default_factory=dict)
    """The reply's other labelled parts, such as a plan."""
    room: str = ""
    """The type of room that the agent believes it stands in."""
    confidence: float | None = None
    """With a stop: the chance, from 0 to 1, that this is the right place."""
    answer: str = ""
    """With a stop: a sentence for the user, such as "There is no garage here"."""
    choices: list[str] = Field(default_factory=list)
    """With the end `unsure`: the viewpoints that the answer offers the user."""
    warnings: list[str] = Field(default_factory=list)
