"""The stages of TINA's visual perception, for one viewpoint at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from roomwalk.data.formats.perceived import Findings, FoundObject, ThreeViews
from roomwalk.llm.chat import Message, Request
from roomwalk.perception.tina import captions
from roomwalk.perception.tina.captions import prompt
from roomwalk.perception.tina.models import TinaModels
from roomwalk.perception.tina.objects import Detection, DistanceInputs, locate_objects
from roomwalk.perception.tina.work_cache import WorkCache
from roomwalk.storage import fingerprint
from roomwalk.tours.camera import VIEW_ELEVATIONS, Camera, cameras_around
from roomwalk.tours.photos import Pixels, to_jpeg
from roomwalk.tours.sphere import cut_view, read_range_sphere, read_sphere
from roomwalk.tours.tour import Viewpoint
from roomwalk.world.graph import Link
from roomwalk.world.observation import Panorama

_ASSUMED_CAMERA_HEIGHT = 1.5
STAGES = ("objects", "captions", "doors and stairs", "ways out", "summary")


class TinaPerceiver:
    """Each stage is cached under what it depends on, so a changed setting redoes only those."""

    def __init__(self, viewpoint: Viewpoint, picture: Path, models: TinaModels, root: Path) -> None:
        self._viewpoint, self._picture = viewpoint, picture
        self._settings = settings = models.settings
        self._models, self._cache = models, WorkCache(root / "work")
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
        summary = summary or captions.join_sectors(views, [thing.name for thing in objects])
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
        batches = (
            [self._view(camera) for camera in batch] for batch in self._batches(self._cameras)
        )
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
            return [replace(thing, distance=thing.centre_distance) for thing in objects]
        return objects

    def _distance_inputs(self) -> DistanceInputs:
        viewpoint = self._viewpoint
        given_height = self._settings.camera_height or viewpoint.camera_height
        height = given_height or _ASSUMED_CAMERA_HEIGHT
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
