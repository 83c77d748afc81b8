"""TINA's visual perception module (Li et al., 2024, section 2.3), for one viewpoint at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from roomwalk.perception import describing, landmarks
from roomwalk.perception.camera import VIEW_ELEVATIONS, Camera, cameras_around
from roomwalk.perception.journal import Journal
from roomwalk.perception.models.kit import ModelKit
from roomwalk.perception.objects import Ruler, locate_objects
from roomwalk.perception.photos import Pixels
from roomwalk.perception.prompting import prompt
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.sightings import Detection
from roomwalk.perception.sphere import cut_view, read_range_sphere, read_sphere
from roomwalk.perception.tours.tour import Viewpoint
from roomwalk.perception.viewpoint import Findings, FoundObject, ThreeViews
from roomwalk.storage import fingerprint
from roomwalk.world.graph import Link
from roomwalk.world.observation import Panorama

ASSUMED_CAMERA_HEIGHT = 1.5
STAGES = ("objects", "captions", "doors and stairs", "ways out", "summary")


class Perceiver:
    """Each stage is journalled under what it depends on, so a changed setting redoes only those."""

    def __init__(
        self,
        spot: Viewpoint,
        picture: Path,
        settings: PerceptionSettings,
        models: ModelKit,
        journal: Journal,
    ) -> None:
        self._spot, self._picture = spot, picture
        self._settings, self._models, self._journal = settings, models, journal
        self._cameras = cameras_around(settings.view_size, settings.field_of_view)
        self._views: dict[Camera, Pixels] = {}
        self._seen = (picture.name, spot.rotation, settings.view_size, settings.field_of_view)

    def perceive(
        self,
        links: Mapping[str, Link],
        write: Callable[[str], str],
        on_stage_done: Callable[[], None],
    ) -> Findings:
        """`write` answers a prompt, or gives nothing where there is no language model."""
        objects = self._objects()
        on_stage_done()
        captions = self._captions(self._cameras)
        rows = len(VIEW_ELEVATIONS)
        views = [ThreeViews(*captions[at : at + rows]) for at in range(0, len(captions), rows)]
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
            write(describing.merge_prompt(three)) or describing.join_views(three) for three in views
        ]
        summary = write(describing.summary_prompt(sectors))
        summary = summary or describing.join_sectors(views, [each.name for each in objects])
        on_stage_done()
        return Findings(summary, sectors, views, objects + passages, link_captions)

    @cached_property
    def _sphere(self) -> Pixels:
        return read_sphere(Panorama((self._picture,)))

    def _view(self, camera: Camera) -> Pixels:
        if camera not in self._views:
            self._views[camera] = cut_view(self._sphere, self._spot.rotation, camera)
        return self._views[camera]

    def _batches(self, cameras: Sequence[Camera]) -> list[Sequence[Camera]]:
        size = self._settings.batch_size
        return [cameras[start : start + size] for start in range(0, len(cameras), size)]

    def _captions(self, cameras: Sequence[Camera]) -> list[str]:
        texts = [text for batch in self._batches(cameras) for text in self._caption_batch(batch)]
        return list(map(describing.tidy_caption, texts))

    def _caption_batch(self, cameras: Sequence[Camera]) -> list[str]:
        settings = self._settings
        wording = [prompt(name) for name in ("caption", "caption_opening", "served_caption")]
        model = (settings.captioner, settings.caption_size, settings.caption_tokens)
        return self._journal.once(
            "captions",
            (self._seen, cameras, model, wording),
            list[str],
            lambda: self._models.captioner.caption(
                [self._view(camera) for camera in cameras], settings.caption_tokens
            ),
        )

    def _landmarks(self, camera: Camera, captions: ThreeViews) -> list[str]:
        if not self._settings.answerer:
            return landmarks.landmarks_in(f"{captions.level}. {captions.down}")

        def ask() -> list[str]:
            answerer = self._models.answerer
            return landmarks.ask_for_landmarks(answerer, self._view(camera)) if answerer else []

        inputs = (self._seen, camera, self._settings.answerer, landmarks.QUESTIONS)
        return self._journal.once("landmarks", inputs, list[str], ask)

    def _detect(self) -> list[list[Detection]]:
        detector = self._models.detector
        if detector is None:
            return [[] for _ in self._cameras]
        batches = ([self._view(each) for each in batch] for batch in self._batches(self._cameras))
        return [found for views in batches for found in detector.detect(views)]

    def _objects(self) -> list[FoundObject]:
        settings, depth = self._settings, self._spot.depth
        inputs = (self._seen, settings.detector, settings.min_score)
        boxes = self._journal.once("boxes", inputs, list[list[Detection]], self._detect)

        def locate() -> list[FoundObject]:
            segmenter = self._models.segmenter
            return locate_objects(
                {camera: self._view(camera) for camera in self._cameras},
                dict(zip(self._cameras, boxes, strict=True)),
                self._ruler(),
                segmenter.segment if segmenter else None,
            )

        depth_used = (
            (fingerprint(depth.path), depth.units_per_metre, depth.along_axis)
            if depth
            else (settings.depth_model, settings.camera_height or self._spot.camera_height)
        )
        measuring = (inputs, settings.segmenter, depth_used)
        objects = self._journal.once("objects", measuring, list[FoundObject], locate)
        if settings.distances == "box_centre":
            return [replace(each, distance=each.centre_distance) for each in objects]
        return objects

    def _ruler(self) -> Ruler:
        spot = self._spot
        given_height = self._settings.camera_height or spot.camera_height
        height = given_height or ASSUMED_CAMERA_HEIGHT
        if spot.depth:
            ranges = read_range_sphere(spot.depth, spot.panorama)
            return Ruler(
                "depth_image", height, lambda camera: cut_view(ranges, spot.rotation, camera)
            )
        if model := self._models.depth_model:
            return Ruler(
                "depth_model",
                height,
                lambda camera: camera.ranges(model.z_depth(self._view(camera))),
            )
        return Ruler("camera_height" if given_height else "assumed_camera_height", height)
