"""One pass of a local model over the new tokens of several sequences."""

import inspect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from roomwalk.llm.kv_cache import Tape

# Attention is all that mixes their positions, so their sequences can be packed end to end.
PACKABLE = frozenset({"gemma3_text", "llama", "mistral", "qwen2", "qwen3", "smollm3"})
_ATTENTION = "roomwalk_tapes"


class Job(NamedTuple):
    tape: Tape
    tokens: Sequence[int]


class _Segment(NamedTuple):
    tape: Tape
    start: int
    """How many tokens of the sequence are already on its tape."""
    length: int


class ForwardPass:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._packs = model.config.model_type in PACKABLE
        if self._packs:
            AttentionInterface.register(_ATTENTION, _attend_to_tapes)
            model.set_attn_implementation(_ATTENTION)

    def __call__(self, jobs: Sequence[Job]) -> list[Tensor]:
        """The logits of the token after each job's last."""
        segments = []
        for tape, tokens in jobs:
            kept = tape.reusable(tokens)
            del tape.tokens[kept:]  # First, so that a failed pass leaves the tape true.
            segments.append(_Segment(tape, kept, len(tokens) - kept))
        unread = [job.tokens[each.start :] for job, each in zip(jobs, segments, strict=True)]
        if self._packs:
            logits = list(self._packed(segments, unread).float().cpu())
        else:
            logits = [
                self._alone(*pair).float().cpu() for pair in zip(segments, unread, strict=True)
            ]
        for tape, tokens in jobs:
            tape.tokens = list(tokens)
        return logits

    def _packed(self, segments: list[_Segment], unread: list[Sequence[int]]) -> Tensor:
        """Every weight is then fetched once for all sequences, and nothing is padded."""
        device = self._model.device
        positions = [each.start + index for each in segments for index in range(each.length)]
        logits: Tensor = self._model(
            torch.tensor([[token for tokens in unread for token in tokens]], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor([*accumulate(map(len, unread))], device=device) - 1,
            use_cache=False,
            segments=segments,
        ).logits[0]
        return logits

    def _alone(self, segment: _Segment, tokens: Sequence[int]) -> Tensor:
        accepted = inspect.signature(self._model.forward).parameters
        cache = "cache" if "cache" in accepted else "past_key_values"  # Its name in older releases.
        options = {cache: segment.tape.own_cache if segment.start else None, "use_cache": True}
        options |= {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}
        output = self._model(torch.tensor([tokens], device=self._model.device), **options)
        segment.tape.own_cache = getattr(output, cache)
        logits: Tensor = output.logits[0, -1]
        return logits


def _attend_to_tapes(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    segments: list[_Segment],
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Each segment of the packed tokens attends to its own tape."""
    counts = [each.length for each in segments]
    parts = zip(segments, *(each[0].split(counts, 1) for each in (query, key, value)), strict=True)
    outputs = []
    for segment, queries, new_keys, new_values in parts:
        keys, values = segment.tape.write(module.layer_idx, segment.start, new_keys, new_values)
        outputs.append(_attend(queries, keys, values, scaling, sliding_window or keys.shape[1]))
    return torch.cat(outputs, 1).transpose(0, 1)[None], None


def _attend(queries: Tensor, keys: Tensor, values: Tensor, scale: float, window: int) -> Tensor:
    """All are (heads, tokens, size), and the queries are those of the last tokens."""
    count, total = queries.shape[1], keys.shape[1]
    if count == 1:
        # Heads that share their keys go in as one longer query, so the keys are read once.
        grouped = queries.reshape(1, len(keys), -1, queries.shape[-1])
        return scaled_dot_product_attention(
            grouped, keys[None, :, -window:], values[None, :, -window:], scale=scale
        ).reshape(queries.shape)
    mask = None
    if count < total or window < total:
        everything = torch.ones(count, total, dtype=torch.bool, device=keys.device)
        mask = everything.tril(total - count).triu(total - count - window + 1)
    return scaled_dot_product_attention(
        queries[None],
        keys[None],
        values[None],
        mask,
        is_causal=mask is None,
        scale=scale,
        enable_gqa=True,
    )[0]
