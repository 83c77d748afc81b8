"""Spreading work over a Ray cluster, one worker to a node, each loading its models once."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from roomwalk.errors import InputError, RoomwalkError, first_line, suggest
from roomwalk.extras import require_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

ENGINES = ("local", "ray")
_RESTARTS = 5


def uses_ray(engine: str) -> bool:
    if engine not in ENGINES:
        raise InputError(f"Unknown engine {engine!r}. {suggest(engine, ENGINES)}")
    if engine == "ray":
        _import_ray()
    return engine == "ray"


class _Worker(Generic[Item, Result]):
    def __init__(self, set_up: Callable[[], Callable[[Item], Result]]) -> None:
        self._set_up = set_up
        self._work: Callable[[Item], Result] | None = None
        self._loading = threading.Lock()

    def do(self, item: Item) -> Result | RoomwalkError:
        """Our errors travel as values: Ray would wrap a raised one in a traceback."""
        try:
            with self._loading:
                self._work = self._work or self._set_up()
            return self._work(item)
        except RoomwalkError as error:
            return error


def spread(
    set_up: Callable[[], Callable[[Item], Result]], items: Sequence[Item], per_worker: int
) -> Generator[Result, None, None]:
    """Yield each item's result as it comes. The items of a worker that dies are done again."""
    waiting = deque(items)
    with _connected() as ray:
        workers = _start_workers(ray, set_up, per_worker)
        free_slots = deque(workers * per_worker)
        pending: dict[Any, tuple[Any, Item]] = {}
        lost = (ray.exceptions.RayActorError, ray.exceptions.ActorUnschedulableError)
        try:
            while waiting or pending:
                while waiting and free_slots:
                    worker, item = free_slots.popleft(), waiting.popleft()
                    pending[worker.do.remote(item)] = worker, item
                (done,), _ = ray.wait(list(pending))
                worker, item = pending.pop(done)
                try:
                    result = ray.get(done)
                except lost:
                    # Ray could not restart it, so its node is gone. The slot is not used again.
                    waiting.appendleft(item)
                    if free_slots or pending:
                        continue
                    raise
                if isinstance(result, RoomwalkError):
                    raise result
                free_slots.append(worker)
                yield result
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            raise RoomwalkError(
                f"A Ray worker failed for good ({cause}). Finished work is kept; "
                "mend the node and run the same command again."
            ) from None
        finally:
            for worker in workers:
                ray.kill(worker)


def _start_workers(ray: Any, set_up: object, per_worker: int) -> list[Any]:
    """Each takes a whole node or, where the node has several GPUs, one of them."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    workers = []
    for node in ray.nodes():
        cpus, gpus = (int(node["Resources"].get(name, 0)) for name in ("CPU", "GPU"))
        if not (node["Alive"] and cpus):
            continue
        actor = ray.remote(
            num_cpus=cpus // (gpus or 1),
            num_gpus=min(gpus, 1),
            max_concurrency=per_worker,
            max_restarts=_RESTARTS,
            max_task_retries=_RESTARTS,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
        )(_Worker)
        workers += [actor.remote(set_up) for _ in range(gpus or 1)]
    if not workers:
        raise InputError("No node of the Ray cluster offers a CPU. Start one with --num-cpus.")
    return workers


@contextmanager
def _connected() -> Iterator[Any]:
    ray = _import_ray()
    if ray.is_initialized():
        yield ray
        return
    address = os.environ.get("RAY_ADDRESS")
    try:
        if address:
            ray.init(address, logging_level="ERROR")
        else:
            ray.init("local", include_dashboard=False, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Ray did not start ({first_line(error)}). Check RAY_ADDRESS.") from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _import_ray() -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if not os.environ.get("RAY_ADDRESS"):
        # Despite its name, this keeps a cluster of our own on loopback on every system.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    require_extra("ray", "--engine ray")
    import ray

    return ray
