"""A model in this process that continues text about a picture: SmolVLM, BLIP-2 and their kin."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText

from roomwalk.perception.models.local import LocalModel, remember_last_call
from roomwalk.perception.photos import Pixels, from_jpeg
from roomwalk.perception.prompting import prompt

_ANSWER_TOKENS = 16


class VisionLanguageModel:
    def __init__(self, name: str, device: str, size: int = 384) -> None:
        self._local = LocalModel(AutoModelForImageTextToText, name, device)
        self._lock = threading.Lock()
        model, processor = self._local.model, self._local.processor
        self._chats = bool(getattr(processor, "chat_template", None))
        if model.config.model_type in ("idefics3", "smolvlm"):
            _look_once(processor, model.config, size)
        if (encoder := model.get_encoder(modality="image")) is not model:
            remember_last_call(encoder)

    def caption(self, views: Sequence[Pixels], max_tokens: int) -> list[str]:
        # With the opening given, a small model spends its few tokens on what it sees.
        text = prompt("caption_opening")
        if self._chats:
            text = f"{self._turn(prompt('caption'))} {text}"
        return self._continue([Image.fromarray(view) for view in views], text, max_tokens)

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        picture = from_jpeg(image)
        texts = [
            self._turn(prompt("question", question=question))
            if self._chats
            else prompt("question_to_continue", question=question)
            for question in map(self._without_special_tokens, questions)
        ]
        return [self._continue([picture], text, _ANSWER_TOKENS)[0] for text in texts]

    def _without_special_tokens(self, text: str) -> str:
        # A question that held "<image>" would be taken to come with a second picture.
        return text.replace("<", " ").replace(">", " ")

    def _turn(self, text: str) -> str:
        message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}
        return str(self._local.processor.apply_chat_template([message], add_generation_prompt=True))

    def _continue(self, images: Sequence[Image.Image], text: str, max_tokens: int) -> list[str]:
        with self._lock, torch.inference_mode():
            inputs = self._local.inputs(
                images=[[image] for image in images] if self._chats else list(images),
                text=[text] * len(images),
            )
            given = inputs["input_ids"][0].clone()
            written = self._local.model.generate(
                **inputs, max_new_tokens=max_tokens, do_sample=False
            )
            # Some models repeat the prompt, some a part of it, and some none.
            repeated, *replies = self._local.processor.batch_decode(
                [given.tolist(), *written.tolist()], skip_special_tokens=True
            )
        return [reply.removeprefix(repeated).strip().partition("\n")[0] for reply in replies]


def _look_once(processor: Any, config: Any, size: int) -> None:
    """SmolVLM would enlarge each picture and encode it as 17 tiles."""
    side = min(size, config.vision_config.image_size)
    processor.image_processor.do_image_splitting = False
    processor.image_processor.size = {"longest_edge": side}
    processor.image_processor.max_image_size = {"longest_edge": side}
    processor.image_seq_len = (side // config.vision_config.patch_size // config.scale_factor) ** 2
