"""A text space that works in Gymnasium's `AsyncVectorEnv`.

That env reads its shared memory once, and expects to get a view that follows later writes, as an
array does. A plain `Text` gives it strings, which stay as the empty memory spelled them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector.utils import read_from_shared_memory


class LiveText(Text):
    pass


class _TextView(Sequence[str]):
    def __init__(self, read: Callable[[], Any], count: int) -> None:
        self._read, self._count = read, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        """The env hands out a deep copy, unless it was made with `copy=False`."""
        return tuple(self._read())


@read_from_shared_memory.register(LiveText)
def _read_live_text(space: LiveText, shared_memory: Any, n: int = 1) -> _TextView:
    return _TextView(partial(read_from_shared_memory.dispatch(Text), space, shared_memory, n), n)
