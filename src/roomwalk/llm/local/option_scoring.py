"""The probability of each valid option, fairly between long and short ones."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from torch import Tensor


def option_probabilities(
    logits_after: Callable[[Sequence[int]], Tensor],
    context: Sequence[int],
    options: Mapping[str, Sequence[int]],
    end_tokens: Sequence[int],
) -> dict[str, float]:
    """What decoding restricted to the options would give each of them.

    Summed log-probabilities favour `finished` over a 28-token id, and averaged ones favour the
    id, whose tail is a mere copy. Here the model is asked only where options part ways, and a
    token that no other option offers costs nothing. `end_tokens` tell "room1" from "room12".
    """
    probabilities: dict[str, float] = {}

    def share_out(names: list[str], depth: int, mass: float) -> None:
        if len(names) == 1:
            probabilities[names[0]] = mass
            return
        branches: dict[int | None, list[str]] = defaultdict(list)
        for name in names:
            branches[options[name][depth] if depth < len(options[name]) else None].append(name)
        if list(branches) == [None]:  # The tokenizer cannot tell these apart.
            probabilities.update(dict.fromkeys(names, mass / len(names)))
            return
        if len(branches) == 1:
            share_out(names, depth + 1, mass)
            return
        logits = logits_after([*context, *options[names[0]][:depth]])
        scores = logits.new_tensor(
            [
                float(logits[list(end_tokens)].logsumexp(0) if token is None else logits[token])
                for token in branches
            ]
        )
        for branch, share in zip(branches.values(), scores.softmax(0).tolist(), strict=True):
            share_out(branch, depth + 1, mass * share)

    share_out(list(options), 0, 1.0)
    return {name: probabilities[name] for name in options}
