"""Guessing a model's next tokens, so that one forward pass can confirm several."""

from collections.abc import Sequence

_LONGEST_MATCH = 4
_TOKENS_FOR_EACH_MATCHED = 2


def guess_next(tokens: Sequence[int]) -> Sequence[int]:
    """What followed the last time that the text ended as it does now.

    Thoughts and plans quote the instruction and the captions. A wrong guess costs only time.
    """
    last = len(tokens) - 1
    longest, found = 0, last
    for end in range(last - 1, -1, -1):
        length = 0
        while length <= min(end, _LONGEST_MATCH - 1):
            if tokens[end - length] != tokens[last - length]:
                break
            length += 1
        if length > longest:
            longest, found = length, end
        if longest == _LONGEST_MATCH:
            break
    return tokens[found + 1 : found + 1 + longest * _TOKENS_FOR_EACH_MATCHED]
