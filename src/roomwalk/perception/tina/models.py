"""The models that the settings name, each loaded when first used: finished work loads none."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Self

from roomwalk.errors import InputError
from roomwalk.llm.backends import load_model, server_address
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.prices import find_prices
from roomwalk.llm.settings import OPERATIONAL, ModelSettings
from roomwalk.perception.settings import GRABCUT, PerceptionSettings
from roomwalk.perception.tina.answering import Answerer, ServedModel, is_served, load_answerer

if TYPE_CHECKING:
    from roomwalk.perception.tina.detection import DepthModel, Detector, Segmenter
    from roomwalk.perception.tina.vision_language import VisionLanguageModel

_OWN_MODEL = "your model"


class TinaModels:
    def __init__(
        self,
        settings: PerceptionSettings,
        llm_settings: ModelSettings | None = None,
        base_url: str | None = None,
        llm: str | ChatModel | None = None,
        budget: float | None = None,
    ) -> None:
        """A bad name or address is refused now, not after the first photo's work."""
        self.settings, self._llm_settings = settings, llm_settings or ModelSettings()
        self._base_url, self._llm = base_url, llm
        self._vision_url = settings.vision_url or base_url
        self._prices = {
            name: find_prices(name, url, self._llm_settings)
            for name, url in self._find_addresses().items()
        }
        if isinstance(llm, ChatModel):
            self._prices[_OWN_MODEL] = self._llm_settings
        self.budget = Budget(budget)
        for name, prices in self._prices.items():
            self.budget.add_prices(name, prices)

    def charging(self, budget: Budget) -> Self:
        """The same models under another budget. Call it before any of them is loaded."""
        models = copy(self)
        models.budget = budget
        return models

    @property
    def made_with(self) -> dict[str, object]:
        """For the building's file. A server's address is left out, as it may hold a key."""
        model = self.llm_key and self.llm_key[0]
        return self.settings.model_dump(exclude={"vision_url"}) | {"model": model}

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
            return self.budget.meter(self._llm, _OWN_MODEL, self._llm_settings)
        name = str(self._llm)
        if is_served(name):
            return self._served(name, self._base_url)
        return load_model(name, self._llm_settings)

    @cached_property
    def captioner(self) -> "ServedModel | VisionLanguageModel":
        settings = self.settings
        if is_served(settings.captioner):
            return ServedModel(self._served(settings.captioner, self._vision_url))
        from roomwalk.perception.tina.vision_language import VisionLanguageModel

        return VisionLanguageModel(settings.captioner, settings.device, settings.caption_size)

    @cached_property
    def answerer(self) -> Answerer:
        name = str(self.settings.answerer)
        if is_served(name):
            return ServedModel(self._served(name, self._vision_url))
        return load_answerer(name, device=self.settings.device)

    @cached_property
    def detector(self) -> "Detector | None":
        if not self.settings.detector:
            return None
        from roomwalk.perception.tina.detection import Detector

        return Detector(self.settings.detector, self.settings.device, self.settings.min_score)

    @cached_property
    def segmenter(self) -> "Segmenter | None":
        if self.settings.segmenter == GRABCUT:
            return None
        from roomwalk.perception.tina.detection import Segmenter

        return Segmenter(self.settings.segmenter, self.settings.device)

    @cached_property
    def depth_model(self) -> "DepthModel | None":
        if not self.settings.depth_model:
            return None
        from roomwalk.perception.tina.detection import DepthModel

        return DepthModel(self.settings.depth_model, self.settings.device)

    def _served(self, name: str, url: str | None) -> ChatModel:
        model = load_model(name, self._llm_settings, url)
        return self.budget.meter(model, name, self._prices[name])

    def _find_addresses(self) -> dict[str, str | None]:
        """Of the served models, by name. None is the provider's usual address."""
        llm = self._llm if isinstance(self._llm, str) else None
        addresses = {llm: self._base_url} if llm and is_served(llm) else {}
        if llm:
            server_address(llm, addresses.get(llm))
        main_provider = llm.partition("/")[0] if llm and addresses else None
        for name in filter(is_served, (self.settings.captioner, self.settings.answerer or "")):
            if not self._vision_url and main_provider not in (None, name.partition("/")[0]):
                raise InputError(
                    f"{name} has no address of its own, and {llm} has another provider. "
                    "Say where your photos may be sent, with --set vision_url=URL."
                )
            server_address(name, self._vision_url)
            addresses[name] = self._vision_url
        if self._base_url and not addresses:
            raise InputError(
                "--base-url needs the name of a model there. "
                "Add --model openai/NAME or --set captioner=openai/NAME."
            )
        return addresses
