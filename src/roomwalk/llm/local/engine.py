"""Running a local model over several sequences at once, reading only the tokens that are new."""

import inspect
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from itertools import accumulate, islice
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from roomwalk.llm.chat import ModelUnavailable

# Attention is all that mixes their positions, so their sequences can be packed end to end.
PACKABLE = frozenset({"gemma3_text", "llama", "mistral", "qwen2", "qwen3", "smollm3"})
_ATTENTION = "roomwalk_packed"
_PASS_TOKENS = 2048  # Past this a pass gains nothing, and its memory grows.
_PASS_TOKENS_ON_CPU = 256  # Past this its activations outgrow the CPU's cache, and it slows down.
_MOST_SINGLE_STEPS = 32  # For more tokens than this, reading the whole prompt again is quicker.
_MOST_REPLY_TOKENS = 32  # A reply under way asks for no more in one pass.
_MOST_GUESSING_ON_CPU = 3  # Among more replies, wrong guesses cost more than right ones save.
_SPARE_TOKENS = 512
_SPARE_CACHES = 4
# Not cuDNN's, which recent cards prefer: it plans anew for each key length, so for every token.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class KVCache:
    """The keys and values of a sequence of tokens. It can be rewound to any prefix."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.own_cache: Any = None
        """Used instead by models whose layers we do not know. It cannot be rewound."""
        self._layers: dict[int, Tensor] = {}

    def reusable(self, tokens: Sequence[int]) -> int:
        """How many leading tokens need not be read. The last always is, for its logits."""
        shared = 0
        for held, wanted in zip(self.tokens, tokens[:-1], strict=False):
            if held != wanted:
                break
            shared += 1
        goes_on = shared == len(self.tokens) and len(tokens) - shared <= _MOST_SINGLE_STEPS
        return shared if self.own_cache is None or goes_on else 0

    def write(self, layer: int, start: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Store (heads, tokens, size) from position `start`, and give back all up to their end.

        In place: the caches of transformers copy all that they hold for every new token.
        """
        heads, count, size = keys.shape
        room, end = self._layers.get(layer), start + count
        if room is None or end > room.shape[2]:
            larger = keys.new_empty(2, heads, end + _SPARE_TOKENS, size)
            if room is not None:
                larger[:, :, :start] = room[:, :, :start]
            room = self._layers[layer] = larger
        room[0, :, start:end], room[1, :, start:end] = keys, values
        return room[0, :, :end], room[1, :, :end]

    def copy_of_start(self, length: int) -> "KVCache":
        copy = KVCache()
        if length and self.own_cache is None:
            copy.tokens = self.tokens[:length]
            for layer, room in self._layers.items():
                copy.write(layer, 0, room[0, :, :length], room[1, :, :length])
        return copy


class _Segment(NamedTuple):
    """One sequence's share of a forward pass."""

    cache: KVCache
    start: int
    """How many tokens of the sequence are already in its cache."""
    tokens: list[int]
    rows: int
    """For how many of the last tokens the logits are wanted."""
    masks: dict[int, Tensor | None]
    """By window. The layers of one pass share them."""
    branches: tuple[int, ...] = ()
    """The lengths of alternative endings, which are the last of `tokens`. None sees another."""

    @property
    def trunk(self) -> list[int]:
        return self.tokens[: len(self.tokens) - sum(self.branches)]

    @property
    def positions(self) -> list[int]:
        fork = self.start + len(self.trunk)
        in_branches = (fork + index for length in self.branches for index in range(length))
        return [*range(self.start, fork), *in_branches]

    def head(self, count: int) -> "_Segment":
        """Its first tokens, or all of it if those would split the rows that are wanted."""
        if count > len(self.tokens) - self.rows:
            return self
        return _Segment(self.cache, self.start, self.tokens[:count], 1, {})


class Engine:
    """A pass starts when every reply under way is waiting for one, on the thread that came last."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.batches = model.config.model_type in PACKABLE
        if self.batches:
            AttentionInterface.register(_ATTENTION, _attend_packed)
            model.set_attn_implementation(_ATTENTION)
        # The last few are kept, so that one episode's prompt does not evict another's.
        self._idle: list[KVCache] = []
        self._in_use: list[KVCache] = []
        self._most_in_use = 0
        self._waiting: dict[KVCache, _Segment] = {}
        self._ready: dict[KVCache, Tensor] = {}
        self._changed = threading.Condition()

    @contextmanager
    def cache_for(self, prompt: Sequence[int]) -> Iterator[KVCache]:
        with self._changed:
            caches = [*reversed(self._idle), *self._in_use, KVCache()]
            cache = max(caches, key=lambda cache: cache.reusable(prompt))
            shared = cache.reusable(prompt)
            # Where little is shared, the cache is another prompt's, which will want it again.
            if cache in self._idle and shared >= len(cache.tokens) / 2:
                self._idle.remove(cache)
            else:
                cache = cache.copy_of_start(shared)
            self._in_use.append(cache)
            self._most_in_use = max(self._most_in_use, len(self._in_use))
        try:
            yield cache
        finally:
            with self._changed:
                self._waiting.pop(cache, None)
                self._ready.pop(cache, None)
                self._in_use.remove(cache)
                self._idle.append(cache)
                del self._idle[: -(2 * self._most_in_use + _SPARE_CACHES)]
                self._changed.notify_all()

    def logits(self, cache: KVCache, tokens: Sequence[int], guess: Sequence[int] = ()) -> Tensor:
        """A row after the last token, and one after each token of `guess` that was read."""
        is_busy = self._model.device.type == "cpu" and len(self._in_use) > _MOST_GUESSING_ON_CPU
        # The caches of models that we do not batch cannot take a wrong guess back.
        return self._read(cache, tokens, guess if self.batches and not is_busy else ())

    def logits_of_branches(
        self, cache: KVCache, tokens: Sequence[int], branches: Sequence[Sequence[int]]
    ) -> Tensor:
        """A row after the last token, and one after each token of each way to go on from there."""
        endings = [token for branch in branches for token in branch]
        return self._read(cache, tokens, endings, tuple(map(len, branches)))

    def _read(
        self,
        cache: KVCache,
        tokens: Sequence[int],
        extra: Sequence[int],
        branches: tuple[int, ...] = (),
    ) -> Tensor:
        with self._changed:
            kept = cache.reusable(tokens)
            del cache.tokens[kept:]  # First, so that a failed pass leaves the cache true.
            unread = [*tokens[kept:], *extra]
            self._waiting[cache] = _Segment(cache, kept, unread, 1 + len(extra), {}, branches)
            while cache not in self._ready:
                if len(self._waiting) < len(self._in_use):
                    self._changed.wait()
                else:
                    self._run_pass()
            logits = self._ready.pop(cache)
        if not logits.max().isfinite():
            raise ModelUnavailable(
                f"The model's numbers overflow in {self._model.dtype}. Set dtype=float32."
            )
        return logits

    def _run_pass(self) -> None:
        """Replies under way go first, and share the pass with a part of a prompt."""
        room = _PASS_TOKENS_ON_CPU if self._model.device.type == "cpu" else _PASS_TOKENS
        segments: list[_Segment] = []
        for segment in sorted(self._waiting.values(), key=_is_a_prompt):
            if room > 0:
                segments.append(segment.head(room) if self.batches else segment)
                room -= len(segment.tokens)
        with sdpa_kernel(_KERNELS):
            results = self._packed(segments) if self.batches else [*map(self._alone, segments)]
        for segment, logits in zip(segments, results, strict=True):
            cache, whole = segment.cache, self._waiting[segment.cache]
            cache.tokens += segment.trunk
            if rest := whole.tokens[len(segment.tokens) :]:
                self._waiting[cache] = whole._replace(
                    start=len(cache.tokens), tokens=rest, masks={}
                )
            else:
                self._ready[cache] = logits
                del self._waiting[cache]
        self._changed.notify_all()

    def _packed(self, segments: list[_Segment]) -> Sequence[Tensor]:
        """Every weight is then fetched once for all sequences, and nothing is padded."""
        device = self._model.device
        positions = [position for segment in segments for position in segment.positions]
        rows = [segment.rows for segment in segments]
        ends = zip(accumulate(len(segment.tokens) for segment in segments), rows, strict=True)
        wanted = [index for end, count in ends for index in range(end - count, end)]
        logits: Tensor = self._model(
            torch.tensor(
                [[token for segment in segments for token in segment.tokens]], device=device
            ),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(wanted, device=device),
            use_cache=False,
            segments=segments,
        ).logits[0]
        return logits.float().split_with_sizes(rows)

    def _alone(self, segment: _Segment) -> Tensor:
        cache, trunk = segment.cache, segment.trunk
        state = cache.own_cache if segment.start else None
        # Given several tokens after a cache, hybrid models (Qwen3.5, Bamba, Jamba) drop their
        # recurrent state in many releases of transformers. One at a time is right in all.
        for tokens in [[token] for token in trunk] if segment.start else [trunk]:
            logits, state = self._step(tokens, state)
        cache.own_cache, rows = state, [logits]
        endings = iter(segment.tokens[len(trunk) :])
        for length in segment.branches:
            state = deepcopy(cache.own_cache)
            for token in islice(endings, length):
                logits, state = self._step([token], state)
                rows.append(logits)
        return torch.stack(rows).float()

    def _step(self, tokens: list[int], state: Any) -> tuple[Tensor, Any]:
        accepted = inspect.signature(self._model.forward).parameters
        name = "cache" if "cache" in accepted else "past_key_values"  # Its name in older releases.
        options = {"use_cache": True} | (
            {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}
        )
        inputs = torch.tensor([tokens], device=self._model.device)
        output = self._model(inputs, **options, **{name: state})
        return output.logits[0, -1], getattr(output, name)


def _is_a_prompt(segment: _Segment) -> bool:
    return len(segment.tokens) > _MOST_REPLY_TOKENS


def _attend_packed(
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
    """Each segment of the packed tokens attends to its own cache."""
    counts = [len(segment.tokens) for segment in segments]
    parts = zip(
        segments, *(states[0].split(counts, 1) for states in (query, key, value)), strict=True
    )
    outputs = []
    for segment, queries, new_keys, new_values in parts:
        keys, values = segment.cache.write(module.layer_idx, segment.start, new_keys, new_values)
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
    if segment.start == 0 and len(segment.tokens) <= window and not segment.branches:
        return scaled_dot_product_attention(
            queries[None], keys[None], values[None], is_causal=True, scale=scale, enable_gqa=True
        )[0]
    reach = window + len(segment.tokens) - 1
    keys, values = keys[:, -reach:], values[:, -reach:]
    # Heads that share their keys go in as one longer query, so the keys are read once.
    grouped = queries.reshape(1, len(keys), -1, queries.shape[-1])
    if window not in segment.masks:
        segment.masks[window] = _grouped_mask(segment, queries, keys, window)
    return scaled_dot_product_attention(
        grouped, keys[None], values[None], segment.masks[window], scale=scale
    ).reshape(queries.shape)


def _grouped_mask(segment: _Segment, queries: Tensor, keys: Tensor, window: int) -> Tensor | None:
    count, total = queries.shape[1], keys.shape[1]
    if count == 1:
        return None
    earlier = range(segment.start - (total - count), segment.start)
    positions = torch.tensor([*earlier, *segment.positions], device=keys.device)
    distances = positions[-count:, None] - positions
    seen = (distances >= 0) & (distances < window)
    if ends := sum(segment.branches):
        own = [seen.new_ones(length, length) for length in segment.branches]
        seen[-ends:, -ends:] &= torch.block_diag(*own)
    return torch.where(seen, 0.0, -torch.inf).to(keys.dtype).repeat(len(queries) // len(keys), 1)
