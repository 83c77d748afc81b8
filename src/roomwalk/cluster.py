"""Spreading work over a Ray cluster, one worker to a node, each loading its models once."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from roomwalk.errors import InputError, RoomwalkError, first_line, suggest
from roomwalk.extras import require_extra

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

ENGINES = ("local", "ray")
_RESTARTS = 5
_SECONDS_FOR_CPUS = 60.0
"""How long we wait for a busy cluster to free a CPU."""
_SECONDS_OF_SILENCE = 600.0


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
    """Yield each item's result as it comes. The items of a worker that dies are done again.

    A `RoomwalkError` is raised once the items under way have ended, since they may be paid for.
    """
    waiting = deque(items)
    failure: RoomwalkError | None = None
    with _connected() as ray:
        workers = _start_workers(ray, set_up, per_worker)
        free_slots = deque(workers * per_worker)
        pending: dict[Any, tuple[Any, Item]] = {}
        lost = (ray.exceptions.RayActorError, ray.exceptions.ActorUnschedulableError)
        try:
            while pending or (waiting and not failure):
                while waiting and free_slots and not failure:
                    worker, item = free_slots.popleft(), waiting.popleft()
                    pending[worker.do.remote(item)] = worker, item
                done = _next_done(ray, list(pending))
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
                    failure = failure or result
                    continue
                free_slots.append(worker)
                yield result
            if failure:
                raise failure
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            raise RoomwalkError(
                f"A Ray worker failed for good ({cause}). Finished work is kept; "
                "mend the node and run the same command again."
            ) from None
        finally:
            for worker in workers:
                ray.kill(worker)


class _Host:
    def __init__(self, kind: Callable[..., object], arguments: Sequence[object]) -> None:
        self._object = kind(*arguments)

    def call(self, method: str, arguments: Sequence[object]) -> Any:
        try:
            return getattr(self._object, method)(*arguments)
        except RoomwalkError as error:
            return error


class Hosted:
    """A handle on one object that all the workers share. Its methods run one at a time."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def call(self, method: str, *arguments: object) -> Any:
        ray = _import_ray()
        try:
            result = ray.get(self._actor.call.remote(method, arguments))
        except ray.exceptions.RayError as error:
            raise RoomwalkError(
                f"The head node of the Ray cluster does not answer ({first_line(error)}). "
                "Finished work is kept; mend the cluster and run the same command again."
            ) from None
        if isinstance(result, RoomwalkError):
            raise result
        return result


@contextmanager
def hosted(kind: Callable[..., object], *arguments: object) -> Iterator[Hosted]:
    """Make `kind(*arguments)` on the head node, which outlives all the others."""
    with _connected() as ray:
        on_head = {"node:__internal_head__": 0.001}
        actor = ray.remote(num_cpus=0, resources=on_head)(_Host).remote(kind, arguments)
        try:
            yield Hosted(actor)
        finally:
            ray.kill(actor)


def _next_done(ray: Any, pending: list[Any]) -> Any:
    while not (done := ray.wait(pending, timeout=_SECONDS_OF_SILENCE)[0]):
        log.warning(
            f"No Ray worker has answered for {_SECONDS_OF_SILENCE / 60:.0f} minutes. "
            "`ray status` shows whether they are waiting for CPUs that another job holds."
        )
    return done[0]


def _free_resources() -> dict[str, dict[str, float]]:
    """By node. It runs as a task, since a ray:// client cannot ask for this itself."""
    from ray._private.state import available_resources_per_node

    return dict(available_resources_per_node())


def _nodes_with_free_cpus(ray: Any) -> dict[str, dict[str, float]]:
    if not ray.cluster_resources().get("CPU"):
        raise InputError("No node of the Ray cluster offers a CPU. Start one with --num-cpus.")
    ask = ray.remote(num_cpus=0)(_free_resources)
    deadline, has_waited = time.monotonic() + _SECONDS_FOR_CPUS, False
    while True:
        nodes = ray.get(ask.remote())
        if free := {node: amounts for node, amounts in nodes.items() if amounts.get("CPU", 0) >= 1}:
            return free
        if time.monotonic() >= deadline:
            raise RoomwalkError(
                "Other jobs hold every CPU of the Ray cluster. Run the same command again when "
                "`ray status` shows a free one."
            )
        if not has_waited:
            log.info(
                f"Waiting up to {_SECONDS_FOR_CPUS:.0f} seconds for a free CPU on the cluster."
            )
        has_waited = True
        time.sleep(0.5)


def _start_workers(ray: Any, set_up: object, per_worker: int) -> list[Any]:
    """Each takes what is free of a node or, where several GPUs are free, one of them."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    workers = []
    for node, free in _nodes_with_free_cpus(ray).items():
        cpus, gpus = (int(free.get(name, 0)) for name in ("CPU", "GPU"))
        actor = ray.remote(
            num_cpus=cpus // (gpus or 1),
            num_gpus=min(gpus, 1),
            max_concurrency=per_worker,
            max_restarts=_RESTARTS,
            max_task_retries=_RESTARTS,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
        )(_Worker)
        workers += [actor.remote(set_up) for _ in range(gpus or 1)]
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
