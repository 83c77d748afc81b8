"""One pass of a local model over the new tokens of several sequences."""

import inspect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from roomwalk.llm.local.kv_cache import Tape

# Attention is all that mixes their positions, so their sequences can be packed end to end.
PACKABLE = frozenset({"gemma3_text", "llama", "mistral", "qwen2", "qwen3", "smollm3"})
_ATTENTION = "roomwalk_tapes"


class Job(NamedTuple):
    tape: Tape
    tokens: Sequence[int]
    guess: Sequence[int]
    """Tokens that may come next."""


class _Segment(NamedTuple):
    tape: Tape
    start: int
    """How many tokens of the sequence are already on its tape."""
    length: int
    masks: dict[int, Tensor | None]
    """By window. The layers of one pass share them."""


class ForwardPass:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._packs = model.config.model_type in PACKABLE
        if self._packs:
            AttentionInterface.register(_ATTENTION, _attend_to_tapes)
            model.set_attn_implementation(_ATTENTION)

    def __call__(self, jobs: Sequence[Job]) -> list[Tensor]:
        """For each job, a row of logits after its last token, and one after each guess it read."""
        if not self._packs:  # Their caches cannot take a wrong guess back.
            jobs = [job._replace(guess=()) for job in jobs]
        segments, unread = [], []
        for tape, tokens, guess in jobs:
            kept = tape.reusable(tokens)
            del tape.tokens[kept:]  # First, so that a failed pass leaves the tape true.
            unread.append([*tokens[kept:], *guess])
            segments.append(_Segment(tape, kept, len(unread[-1]), {}))
        if self._packs:
            rows = [1 + len(job.guess) for job in jobs]
            logits = list(self._packed(segments, unread, rows).float().cpu().split(rows))
        else:
            logits = [
                self._alone(*pair).float().cpu() for pair in zip(segments, unread, strict=True)
            ]
        for segment, tokens in zip(segments, unread, strict=True):
            segment.tape.tokens += tokens
        return logits

    def _packed(self, segments: list[_Segment], unread: list[list[int]], rows: list[int]) -> Tensor:
        """Every weight is then fetched once for all sequences, and nothing is padded."""
        device = self._model.device
        positions = [each.start + index for each in segments for index in range(each.length)]
        ends = zip(accumulate(map(len, unread)), rows, strict=True)
        wanted = [index for end, count in ends for index in range(end - count, end)]
        logits: Tensor = self._model(
            torch.tensor([[token for tokens in unread for token in tokens]], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(wanted, device=device),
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
        logits: Tensor = output.logits[0, -1:]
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
        outputs.append(_attend(segment, queries, keys, values, scaling, sliding_window))
    return torch.cat(outputs, 1).transpose(0, 1)[None], None


def _attend(
    segment: _Segment,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    scale: float,
    window: int | None,
) -> Tensor:
    """All are (heads, tokens, size), and the queries are those of the last tokens."""
    window = window or keys.shape[1]
    if segment.start == 0 and segment.length <= window:
        return scaled_dot_product_attention(
            queries[None], keys[None], values[None], is_causal=True, scale=scale, enable_gqa=True
        )[0]
    reach = window + segment.length - 1
    keys, values = keys[:, -reach:], values[:, -reach:]
    # Heads that share their keys go in as one longer query, so the keys are read once.
    grouped = queries.reshape(1, len(keys), -1, queries.shape[-1])
    if window not in segment.masks:
        segment.masks[window] = _grouped_mask(queries, keys, window)
    return scaled_dot_product_attention(
        grouped, keys[None], values[None], segment.masks[window], scale=scale
    ).reshape(queries.shape)


def _grouped_mask(queries: Tensor, keys: Tensor, window: int) -> Tensor | None:
    count, total = queries.shape[1], keys.shape[1]
    if count == 1:
        return None
    everything = torch.ones(count, total, dtype=torch.bool, device=keys.device)
    seen = everything.tril(total - count).triu(total - count - window + 1)
    return torch.where(seen, 0.0, -torch.inf).to(keys.dtype).repeat(len(queries) // len(keys), 1)
