"""BLIP's question answering (Li et al., 2022), with the picture encoded once."""

import threading
from collections.abc import Sequence

import torch
from transformers import BlipForQuestionAnswering

from roomwalk.perception.models.local import LocalModel, remember_last_call
from roomwalk.perception.photos import from_jpeg

_QUESTION_TOKENS = 64
_ANSWER_TOKENS = 10


class BlipVqa:
    def __init__(self, name: str, device: str) -> None:
        self._local = LocalModel(BlipForQuestionAnswering, name, device)
        self._lock = threading.Lock()
        # Most of a question's cost is projecting the picture, which is the same for all of them.
        for layer in self._local.model.text_encoder.encoder.layer:
            remember_last_call(layer.crossattention.self.key)
            remember_last_call(layer.crossattention.self.value)

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        if not questions:
            return []
        with self._lock, torch.inference_mode():
            pixels = self._local.inputs(images=from_jpeg(image))["pixel_values"]
            seen = self._local.model.vision_model(pixel_values=pixels)[0]
            # One at a time: the decoder attends to padding, so a batch would change the answers.
            return [self._answer(seen, question) for question in questions]

    def _answer(self, seen: torch.Tensor, question: str) -> str:
        model, tokenizer = self._local.model, self._local.processor.tokenizer
        tokens = tokenizer(
            question, truncation=True, max_length=_QUESTION_TOKENS, return_tensors="pt"
        ).input_ids.to(seen.device)
        asked = model.text_encoder(input_ids=tokens, encoder_hidden_states=seen)[0]
        answer = model.text_decoder.generate(
            input_ids=torch.tensor([[model.decoder_start_token_id]], device=seen.device),
            encoder_hidden_states=asked,
            eos_token_id=model.config.text_config.sep_token_id,
            pad_token_id=model.config.text_config.pad_token_id,
            max_new_tokens=_ANSWER_TOKENS,
        )
        return str(tokenizer.decode(answer[0, 1:], skip_special_tokens=True)).strip()
