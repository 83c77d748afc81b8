"""Which models perceive a building, and how."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field, model_validator

from roomwalk.errors import InputError, suggest
from roomwalk.llm.settings import ModelSettings
from roomwalk.perception.tina.answering import DEFAULT_ANSWERER
from roomwalk.settings import Settings
from roomwalk.tours.camera import FIELD_OF_VIEW

GRABCUT = "grabcut"

_PAPER = {
    "captioner": "hf/Salesforce/blip2-opt-2.7b",
    "segmenter": "facebook/mask2former-swin-large-coco-instance",
    "depth_model": "depth-anything/Depth-Anything-V2-Metric-Indoor-Small-hf",
    "view_size": 800,
}


class PerceptionSettings(Settings):
    preset: Literal["fast", "small", "paper"] = "fast"
    """`fast` names rooms and things with SigLIP. `small` and `paper` are TINA's pipeline, with
    small models or the paper's. Its settings, which are all but `device`, imply `small`."""
    captioner: str = "hf/HuggingFaceTB/SmolVLM-256M-Instruct"
    """`hf/NAME`, or `openai/NAME` for a vision model behind a server."""
    detector: str | None = "facebook/detr-resnet-50"
    segmenter: str = GRABCUT
    """`grabcut`, or an instance segmentation model such as Mask2Former."""
    depth_model: str | None = None
    """A metric Depth Anything model, for photos that have no depth image."""
    answerer: str | None = DEFAULT_ANSWERER
    """Asked about doors and stairs in each sector. With none, only captions reveal them."""
    vision_url: str | None = None
    """The server of the captioner and the answerer, if not the language model's."""
    distances: Literal["mask", "box_centre"] = "mask"
    """`box_centre` is the paper's ablation without segmentation. It needs depth."""
    camera_height: float | None = Field(None, gt=0, le=20)
    """Metres above the floor. Overrides the tour's; if neither says, 1.5 is assumed."""
    min_score: float = Field(0.9, ge=0, le=1)
    """The detector's confidence below which a box is dropped."""
    field_of_view: float = Field(FIELD_OF_VIEW, ge=45, le=120)
    """Degrees. Above 45, neighbouring views overlap."""
    view_size: int = Field(448, ge=64, le=2048)
    """Pixels along the side of a view."""
    caption_size: int = Field(384, ge=64, le=2048, multiple_of=64)
    """The pixels that SmolVLM is given. At 256 it is twice as fast and invents people."""
    caption_tokens: int = Field(24, ge=1, le=512)
    batch_size: int = Field(12, ge=1, le=256)
    device: str = "auto"

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, object]) -> dict[str, object]:
        values = {**_PAPER, **given} if given.get("preset") == "paper" else dict(given)
        of_tina = given.keys() - {"preset", "device"}
        if of_tina and values.setdefault("preset", "small") == "fast":
            raise ValueError(
                f"preset=fast has no use for {min(of_tina)}. Leave it out, or set preset=small"
            )
        for optional in ("detector", "depth_model", "answerer"):
            if str(values.get(optional, "")).lower() == "none":
                values[optional] = None
        return values


def split_settings(
    values: Mapping[str, object], has_model: bool
) -> tuple[PerceptionSettings, ModelSettings]:
    """What `--set` gave, as perception's own settings and those of the language model."""
    own, of_model = PerceptionSettings.model_fields, ModelSettings.model_fields
    for key in values.keys() - own.keys() - of_model.keys():
        raise InputError(f"perceive has no setting {key!r}. {suggest(key, own | of_model, 30)}")
    if has_model:
        values = {"preset": "small", **values}
        if values["preset"] == "fast":
            raise InputError(
                "preset=fast has no use for --model. Leave it out, or set preset=small."
            )
    # The output folder keeps every reply already, and is the one place to delete them from.
    for_model = {"cache": False} | {key: values[key] for key in values if key in of_model}
    return (
        PerceptionSettings.parse({key: values[key] for key in values if key in own}),
        ModelSettings.parse(for_model),
    )
