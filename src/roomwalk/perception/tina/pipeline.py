"""TINA's visual perception module (Li et al., 2024, section 2.3), for one viewpoint at a time."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import TypeAdapter

from roomwalk.data.formats.perceived import Findings, FoundObject, ThreeViews
from roomwalk.llm.backends import load_model
from roomwalk.llm.chat import ChatModel, Message, Request
from roomwalk.llm.settings import OPERATIONAL, ModelSettings
from roomwalk.perception.settings import GRABCUT, PerceptionSettings
from roomwalk.perception.tina import captions
from roomwalk.perception.tina.answering import Answerer, ServedModel, is_served, load_answerer
from roomwalk.perception.tina.captions import prompt
from roomwalk.perception.tina.objects import Detection, DistanceInputs, locate_objects
from roomwalk.storage import fingerprint, write_json
from roomwalk.tours.camera import VIEW_ELEVATIONS, Camera, cameras_around
from roomwalk.tours.photos import Pixels, to_jpeg
from roomwalk.tours.sphere import cut_view, read_range_sphere, read_sphere
from roomwalk.tours.tour import Viewpoint
from roomwalk.world.graph import Link
from roomwalk.world.observation import Panorama

if TYPE_CHECKING:
    from roomwalk.perception.tina.detection import DepthModel, Detector, Segmenter
    from roomwalk.perception.tina.vision_language import VisionLanguageModel

T = TypeVar("T")

_CACHE_VERSION = 1
ASSUMED_CAMERA_HEIGHT = 1.5
STAGES = ("objects", "captions", "doors and stairs", "ways out", "summary")


class WorkCache:
    """Finished pieces of work, kept in the output folder so that none is done twice."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def once(self, kind: str, inputs: Sequence[object], shape: type[T], work: Callable[[], T]) -> T:
        """The result of `work`, which must depend on nothing but `inputs`."""
        path = self._folder / f"{kind}-{fingerprint(*map(repr, inputs))}.json"
        adapter = TypeAdapter(shape)
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] == _CACHE_VERSION:
                return adapter.validate_python(stored["result"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass  # A damaged entry costs only doing the work again.
        result = work()
        write_json(
            path, {"version": _CACHE_VERSION, "result": adapter.dump_python(result, mode="json")}
        )
        return result


class TinaModels:
    """The models that the settings name, each loaded when first used: finished work loads none."""

    def __init__(
        self,
        settings: PerceptionSettings,
        llm_settings: ModelSettings | None = None,
        base_url: str | None = None,
        llm: str | ChatModel | None = None,
    ) -> None:
        self._settings, self._llm_settings = settings, llm_settings or ModelSettings()
        self._base_url, self._llm = base_url, llm

    @property
    def llm_key(self) -> tuple[str, str] | None:
        """The name of the language model that merges captions, and what else shapes its replies."""
        if isinstance(self._llm, ChatModel):
            return f"{type(self._llm).__module__}:{type(self._llm).__qualname__}", ""
        shaping = self._llm_settings.model_dump_json(exclude=set(OPERATIONAL))
        return (self._llm, shaping) if self._llm else None

    @cached_property
    def llm(self) -> ChatModel:
        if isinstance(self._llm, ChatModel):
            return self._llm
        name = str(self._llm)
        return load_model(name, self._llm_settings, self._base_url if is_served(name) else None)

    @cached_property
    def captioner(self) -> "ServedModel | VisionLanguageModel":
        settings = self._settings
        if is_served(settings.captioner):
            return self._served(settings.captioner)
        from roomwalk.perception.tina.vision_language import VisionLanguageModel

        return VisionLanguageModel(settings.captioner, settings.device, settings.caption_size)

    @cached_property
    def answerer(self) -> Answerer:
        name = str(self._settings.answerer)
        if is_served(name):
            return self._served(name)
        return load_answerer(name, device=self._settings.device)

    @cached_property
    def detector(self) -> "Detector | None":
        if not self._settings.detector:
            return None
        from roomwalk.perception.tina.detection import Detector

        return Detector(self._settings.detector, self._settings.device, self._settings.min_score)

    @cached_property
    def segmenter(self) -> "Segmenter | None":
        if self._settings.segmenter == GRABCUT:
            return None
        from roomwalk.perception.tina.detection import Segmenter

        return Segmenter(self._settings.segmenter, self._settings.device)

    @cached_property
    def depth_model(self) -> "DepthModel | None":
        if not self._settings.depth_model:
            return None
        from roomwalk.perception.tina.detection import DepthModel

        return DepthModel(self._settings.depth_model, self._settings.device)

    def _served(self, name: str) -> ServedModel:
        url = self._settings.vision_url or self._base_url
        return ServedModel(load_model(name, self._llm_settings, url))


class TinaPerceiver:
    """Each stage is cached under what it depends on, so a changed setting redoes only those."""

    def __init__(
        self,
        viewpoint: Viewpoint,
        picture: Path,
        settings: PerceptionSettings,
        models: TinaModels,
        cache: WorkCache,
    ) -> None:
        self._viewpoint, self._picture = viewpoint, picture
        self._settings, self._models, self._cache = settings, models, cache
        self._cameras = cameras_around(settings.view_size, settings.field_of_view)
        self._views: dict[Camera, Pixels] = {}
        self._seen = (picture.name, viewpoint.rotation, settings.view_size, settings.field_of_view)

    def perceive(self, links: Mapping[str, Link], on_stage_done: Callable[[], None]) -> Findings:
        objects = self._objects()
        on_stage_done()
        texts = self._captions(self._cameras)
        rows = len(VIEW_ELEVATIONS)
        views = [ThreeViews(*texts[at : at + rows]) for at in range(0, len(texts), rows)]
        on_stage_done()
        level = [camera for camera in self._cameras if camera.elevation == 0]
        passages = [
            FoundObject(name, camera.heading)
            for camera, three in zip(level, views, strict=True)
            for name in self._landmarks(camera, three)
        ]
        on_stage_done()
        ways_out = [
            replace(level[0], heading=link.heading, elevation=link.elevation)
            for link in links.values()
        ]
        link_captions = dict(zip(links, self._captions(ways_out), strict=True))
        on_stage_done()
        sectors = [
            self._write("merge_views", **three._asdict()) or captions.join_views(three)
            for three in views
        ]
        summary = self._write("summary", sectors=sectors)
        summary = summary or captions.join_sectors(views, [each.name for each in objects])
        on_stage_done()
        return Findings(summary, sectors, views, objects + passages, link_captions)

    def _write(self, template: str, **values: object) -> str:
        """The language model's reply, or nothing where there is no such model."""
        if not (key := self._models.llm_key):
            return ""
        text = prompt(template, **values)
        request = Request((Message("user", text),))
        return self._cache.once(
            "text",
            (*key, text),
            str,
            lambda: captions.one_line(self._models.llm.complete(request).text),
        )

    @cached_property
    def _sphere(self) -> Pixels:
        return read_sphere(Panorama((self._picture,)))

    def _view(self, camera: Camera) -> Pixels:
        if camera not in self._views:
            self._views[camera] = cut_view(self._sphere, self._viewpoint.rotation, camera)
        return self._views[camera]

    def _batches(self, cameras: Sequence[Camera]) -> list[Sequence[Camera]]:
        size = self._settings.batch_size
        return [cameras[start : start + size] for start in range(0, len(cameras), size)]

    def _captions(self, cameras: Sequence[Camera]) -> list[str]:
        texts = [text for batch in self._batches(cameras) for text in self._caption_batch(batch)]
        return list(map(captions.tidy_caption, texts))

    def _caption_batch(self, cameras: Sequence[Camera]) -> list[str]:
        settings = self._settings
        wording = [prompt(name) for name in ("caption", "caption_opening", "served_caption")]
        model = (settings.captioner, settings.caption_size, settings.caption_tokens)
        return self._cache.once(
            "captions",
            (self._seen, cameras, model, wording),
            list[str],
            lambda: self._models.captioner.caption(
                [self._view(camera) for camera in cameras], settings.caption_tokens
            ),
        )

    def _landmarks(self, camera: Camera, views: ThreeViews) -> list[str]:
        if not self._settings.answerer:
            return captions.landmarks_in(f"{views.level}. {views.down}")

        def ask() -> list[str]:
            view, questions = to_jpeg(self._view(camera)), list(captions.QUESTIONS)
            return captions.landmarks_affirmed(self._models.answerer.answer(view, questions))

        inputs = (self._seen, camera, self._settings.answerer, captions.QUESTIONS)
        return self._cache.once("landmarks", inputs, list[str], ask)

    def _detect(self) -> list[list[Detection]]:
        detector = self._models.detector
        if detector is None:
            return [[] for _ in self._cameras]
        batches = ([self._view(each) for each in batch] for batch in self._batches(self._cameras))
        return [found for views in batches for found in detector.detect(views)]

    def _objects(self) -> list[FoundObject]:
        settings, depth = self._settings, self._viewpoint.depth
        inputs = (self._seen, settings.detector, settings.min_score)
        boxes = self._cache.once("boxes", inputs, list[list[Detection]], self._detect)

        def locate() -> list[FoundObject]:
            segmenter = self._models.segmenter
            return locate_objects(
                {camera: self._view(camera) for camera in self._cameras},
                dict(zip(self._cameras, boxes, strict=True)),
                self._distance_inputs(),
                segmenter.segment if segmenter else None,
            )

        depth_used = (
            (fingerprint(depth.path), depth.units_per_metre, depth.along_axis)
            if depth
            else (settings.depth_model, settings.camera_height or self._viewpoint.camera_height)
        )
        measuring = (inputs, settings.segmenter, depth_used)
        objects = self._cache.once("objects", measuring, list[FoundObject], locate)
        if settings.distances == "box_centre":
            return [replace(each, distance=each.centre_distance) for each in objects]
        return objects

    def _distance_inputs(self) -> DistanceInputs:
        viewpoint = self._viewpoint
        given_height = self._settings.camera_height or viewpoint.camera_height
        height = given_height or ASSUMED_CAMERA_HEIGHT
        if viewpoint.depth:
            ranges = read_range_sphere(viewpoint.depth, viewpoint.panorama)
            return DistanceInputs(
                "depth_image", height, lambda camera: cut_view(ranges, viewpoint.rotation, camera)
            )
        if model := self._models.depth_model:
            return DistanceInputs(
                "depth_model",
                height,
                lambda camera: camera.ranges(model.z_depth(self._view(camera))),
            )
        return DistanceInputs("camera_height" if given_height else "assumed_camera_height", height)
