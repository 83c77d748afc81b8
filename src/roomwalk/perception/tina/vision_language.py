"""The models that write about a picture: captions, and answers to questions."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, BlipForQuestionAnswering

from roomwalk.perception.tina.captions import prompt
from roomwalk.perception.tina.loading import PretrainedModel, remember_last_call
from roomwalk.tours.photos import Pixels, from_jpeg

_ANSWER_TOKENS = 16
_BLIP_QUESTION_TOKENS = 64
_BLIP_ANSWER_TOKENS = 10


class VisionLanguageModel(PretrainedModel):
    """SmolVLM, BLIP-2 and their kin, which continue text about a picture."""

    def __init__(self, name: str, device: str, size: int = 384) -> None:
        super().__init__(AutoModelForImageTextToText, name, device)
        self._lock = threading.Lock()
        model, processor = self.model, self.processor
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
        return str(self.processor.apply_chat_template([message], add_generation_prompt=True))

    def _continue(self, images: Sequence[Image.Image], text: str, max_tokens: int) -> list[str]:
        with self._lock, torch.inference_mode():
            inputs = self.inputs(
                images=[[image] for image in images] if self._chats else list(images),
                text=[text] * len(images),
            )
            given = inputs["input_ids"][0].clone()
            written = self.model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)
            # Some models repeat the prompt, some a part of it, and some none.
            repeated, *replies = self.processor.batch_decode(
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


class BlipVqa(PretrainedModel):
    """BLIP's question answering (Li et al., 2022), with the picture encoded once."""

    def __init__(self, name: str, device: str) -> None:
        super().__init__(BlipForQuestionAnswering, name, device)
        self._lock = threading.Lock()
        # Most of a question's cost is projecting the picture, which is the same for all of them.
        for layer in self.model.text_encoder.encoder.layer:
            remember_last_call(layer.crossattention.self.key)
            remember_last_call(layer.crossattention.self.value)

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        if not questions:
            return []
        with self._lock, torch.inference_mode():
            pixels = self.inputs(images=from_jpeg(image))["pixel_values"]
            seen = self.model.vision_model(pixel_values=pixels)[0]
            # One at a time: the decoder attends to padding, so a batch would change the answers.
            return [self._answer(seen, question) for question in questions]

    def _answer(self, seen: torch.Tensor, question: str) -> str:
        model, tokenizer = self.model, self.processor.tokenizer
        tokens = tokenizer(
            question, truncation=True, max_length=_BLIP_QUESTION_TOKENS, return_tensors="pt"
        ).input_ids.to(seen.device)
        asked = model.text_encoder(input_ids=tokens, encoder_hidden_states=seen)[0]
        answer = model.text_decoder.generate(
            input_ids=torch.tensor([[model.decoder_start_token_id]], device=seen.device),
            encoder_hidden_states=asked,
            eos_token_id=model.config.text_config.sep_token_id,
            pad_token_id=model.config.text_config.pad_token_id,
            max_new_tokens=_BLIP_ANSWER_TOKENS,
        )
        return str(tokenizer.decode(answer[0, 1:], skip_special_tokens=True)).strip()
