"""The models that the settings name, each loaded when first used: finished work loads none."""

from functools import cached_property
from typing import TYPE_CHECKING

from roomwalk.llm.backends import load_model
from roomwalk.llm.settings import ModelSettings
from roomwalk.perception.answering import Answerer, load_answerer
from roomwalk.perception.models.served import ServedModel, is_served
from roomwalk.perception.settings import GRABCUT, PerceptionSettings

if TYPE_CHECKING:
    from roomwalk.perception.models.depth import DepthModel
    from roomwalk.perception.models.detector import Detector
    from roomwalk.perception.models.segmenter import Segmenter
    from roomwalk.perception.models.vision_language import VisionLanguageModel


class ModelKit:
    def __init__(
        self,
        settings: PerceptionSettings,
        asking: ModelSettings | None = None,
        base_url: str | None = None,
    ) -> None:
        self._settings, self._asking = settings, asking
        self._url = settings.vision_url or base_url

    @cached_property
    def captioner(self) -> "ServedModel | VisionLanguageModel":
        settings = self._settings
        if is_served(settings.captioner):
            return self._served(settings.captioner)
        from roomwalk.perception.models.vision_language import VisionLanguageModel

        return VisionLanguageModel(settings.captioner, settings.device, settings.caption_size)

    @cached_property
    def answerer(self) -> Answerer | None:
        name = self._settings.answerer
        if name and is_served(name):
            return self._served(name)
        return load_answerer(name, device=self._settings.device) if name else None

    @cached_property
    def detector(self) -> "Detector | None":
        if not self._settings.detector:
            return None
        from roomwalk.perception.models.detector import Detector

        return Detector(self._settings.detector, self._settings.device, self._settings.min_score)

    @cached_property
    def segmenter(self) -> "Segmenter | None":
        if self._settings.segmenter == GRABCUT:
            return None
        from roomwalk.perception.models.segmenter import Segmenter

        return Segmenter(self._settings.segmenter, self._settings.device)

    @cached_property
    def depth_model(self) -> "DepthModel | None":
        if not self._settings.depth_model:
            return None
        from roomwalk.perception.models.depth import DepthModel

        return DepthModel(self._settings.depth_model, self._settings.device)

    def _served(self, name: str) -> ServedModel:
        return ServedModel(load_model(name, self._asking, self._url))
