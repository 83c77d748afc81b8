"""An observation as JSON: what `Observation.from_dict` and the server take."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)

from roomwalk.errors import InputError, suggest

MOST_VIEWS = MOST_CANDIDATES = 100
MOST_OBJECTS = 200
MOST_TEXT_CHARACTERS = 5000
MOST_IMAGE_BYTES = 10 * 10**6

_IMAGE_STARTS = (b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n")


def _place_id(name: str) -> str:
    if not name.strip() or name.splitlines() != [name]:
        raise ValueError("is blank, or has a line break. Give the place a name on one line")
    if name.strip().lower().partition(" at ")[0] == "finished":
        raise ValueError(f"{name!r} is how an agent says that it stops. Rename the place")
    return name


def _image(given: object) -> bytes:
    """Base64, a data URL or, from Python, the file's bytes."""
    if not isinstance(given, str | bytes):
        raise ValueError("should be a JPEG or PNG file, in base64")
    if len(given) * (3 / 4 if isinstance(given, str) else 1) > MOST_IMAGE_BYTES:
        raise ValueError(f"is over the limit of {MOST_IMAGE_BYTES // 10**6} MB. Scale it down")
    if isinstance(given, bytes) and given.startswith(_IMAGE_STARTS):
        return given
    try:
        text = given if isinstance(given, str) else given.decode("ascii")
        image = base64.b64decode("".join(text.rpartition(";base64,")[2].split()), validate=True)
    except ValueError:
        raise ValueError("is not base64. Encode the bytes of a JPEG or PNG file") from None
    if not image.startswith(_IMAGE_STARTS):
        raise ValueError("is neither a JPEG nor a PNG file. Save the picture as one")
    return image


_Id = Annotated[str, Field(max_length=200), AfterValidator(_place_id)]
_Text = Annotated[str, Field(max_length=MOST_TEXT_CHARACTERS)]
# Never null, which is what JavaScript writes for NaN.
_Degrees = Annotated[float, Field(strict=True, ge=-1e6, le=1e6)]
_Metres = Annotated[float, Field(strict=True, ge=0, le=1e7)]
_Coordinate = Annotated[float, Field(strict=True, ge=-1e7, le=1e7)]
_Image = Annotated[
    bytes, BeforeValidator(_image), WithJsonSchema({"type": "string", "contentEncoding": "base64"})
]


class Json(BaseModel):
    """What a client sends. A key that nothing would read is refused."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class ObjectJson(Json):
    name: _Text
    distance: _Metres | None = None
    """Metres. Agents are not told of an object that is more than 3 m away."""
    centre_distance: _Metres | None = None
    """Metres by the depth at the centre of its box alone."""
    estimated: bool = False
    """The distance comes from no depth sensor."""


class ViewJson(Json):
    heading: _Degrees = 0.0
    """Of its centre, in degrees to the right of where the agent faces."""
    fov: Annotated[_Degrees, Field(gt=0, le=360)] = 60.0
    """Degrees across."""
    caption: _Text | None = None
    image: _Image | None = None
    """A JPEG or PNG file."""
    objects: list[ObjectJson] = Field(default_factory=list, max_length=MOST_OBJECTS)
    view_captions: list[_Text] = Field(default_factory=list, max_length=3)
    """The captions looking down, level and up that `caption` sums up. With none, they are it."""


class CandidateJson(Json):
    id: _Id
    heading: _Degrees
    """Degrees to the right of where the agent faces."""
    elevation: Annotated[_Degrees, Field(ge=-90, le=90)] = 0.0
    """Degrees above the horizontal."""
    distance: _Metres | None = None
    """Metres."""
    caption: _Text | None = None
    """Of the view centred on it."""


class ObservationJson(Json):
    """What the agent sees where it really is. A direction that no view covers is unseen."""

    viewpoint: _Id
    """The same place must always have the same name."""
    heading: _Degrees = 0.0
    """Where the agent faces, in degrees clockwise from north."""
    position: Annotated[list[_Coordinate], Field(min_length=2, max_length=3)] | None = None
    """Where the agent is: x, y and optionally z, in metres. North is +y, and east is +x."""
    summary: _Text | None = None
    room: _Text | None = None
    """The type of room, such as `kitchen`."""
    title: _Text | None = None
    """What people call this place."""
    views: list[ViewJson] = Field(default_factory=list, max_length=MOST_VIEWS)
    panorama: _Image | None = None
    """An equirectangular JPEG or PNG file, whose centre is where the agent faces."""
    candidates: list[CandidateJson] = Field(max_length=MOST_CANDIDATES)
    """The neighbours that can be walked to."""

    @field_validator("views")
    @classmethod
    def _have_headings(cls, views: list[ViewJson]) -> list[ViewJson]:
        ahead = [view for view in views if "heading" not in view.model_fields_set]
        if sum(bool(v.caption) for v in ahead) > 1 or sum(bool(v.image) for v in ahead) > 1:
            raise ValueError(
                f"{len(ahead)} views have no heading. Give each one, in degrees to the right of "
                "where the agent faces"
            )
        return views

    @field_validator("candidates")
    @classmethod
    def _are_other_places(
        cls, candidates: list[CandidateJson], so_far: ValidationInfo
    ) -> list[CandidateJson]:
        for name, count in Counter(way.id for way in candidates).items():
            if count > 1:
                raise ValueError(f"lists the id {name!r} {count} times. Keep one")
            if name == so_far.data.get("viewpoint"):
                raise ValueError(f"lists the id {name!r}, the viewpoint itself. Leave it out")
        return candidates

    @classmethod
    def parse(cls, content: object) -> Self:
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            field, reason = first_problem(error.errors(include_url=False), cls)
            raise InputError(f"{field or 'The observation'}: {reason}") from None


def first_problem(errors: Sequence[Mapping[str, Any]], model: type[BaseModel]) -> tuple[str, str]:
    """Of pydantic's errors: a field such as `views[1].image`, and what is wrong with it."""
    # A misspelt key is also a missing one, and its spelling is the cause.
    error = next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])
    path = [key if isinstance(key, int) else ascii(key)[1:-1][:60] for key in error["loc"]]
    field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    reason = error["msg"].removeprefix("Value error, ").replace(" after validation", "") + "."
    if error["type"] == "extra_forbidden":
        holder = _HOLDERS.get(path[-3], model) if len(path) > 2 else model
        reason = f"is no field. {suggest(str(path[-1]), holder.model_fields)}"
    elif error["type"] in ("model_type", "model_attributes_type"):
        reason = "should be a JSON object."
    return field.removeprefix("."), reason


_HOLDERS: dict[object, type[BaseModel]] = {
    "views": ViewJson,
    "objects": ObjectJson,
    "candidates": CandidateJson,
    "known_map": ObservationJson,
}
