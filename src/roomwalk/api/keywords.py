"""Turns a function of an options object into one of keyword arguments, a keyword for each field."""

import functools
from collections.abc import Callable, Collection
from inspect import Parameter, signature
from operator import attrgetter
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

from roomwalk.evaluation.config_files import checked_options
from roomwalk.evaluation.options import Options

Fields = ParamSpec("Fields")
Kind = TypeVar("Kind", bound=Options)
Kind_co = TypeVar("Kind_co", bound=Options, covariant=True)
First = TypeVar("First")
Result = TypeVar("Result")


class _Decorator(Protocol[Fields, Kind_co]):
    """Shows the fields to type checkers, where the function has at most one argument of its own."""

    @overload
    def __call__(self, function: Callable[[Kind_co], Result], /) -> Callable[Fields, Result]: ...
    @overload
    def __call__(
        self, function: Callable[[First, Kind_co], Result], /
    ) -> Callable[Concatenate[First, Fields], Result]: ...
    @overload
    def __call__(self, function: Callable[..., Result], /) -> Callable[..., Result]: ...


def takes_options(
    kind: Callable[Fields, Kind], without: Collection[str] = (), positional: str | None = None
) -> _Decorator[Fields, Kind]:
    """Replace the function's `options` parameter by the fields of `kind`, less `without`.

    The field that `positional` names may also be given as the first argument.
    """
    model = cast(type[Options], kind)
    kinds = {positional: Parameter.POSITIONAL_OR_KEYWORD}
    fields = [
        Parameter(
            name,
            kinds.get(name, Parameter.KEYWORD_ONLY),
            default=field.default,
            annotation=field.annotation,
        )
        for name, field in model.model_fields.items()
        if name not in without
    ]

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        before = signature(function)
        own = [parameter for name, parameter in before.parameters.items() if name != "options"]
        after = before.replace(parameters=sorted([*own, *fields], key=attrgetter("kind")))

        @functools.wraps(function)
        def public(*arguments: Any, **keywords: Any) -> Any:
            given = after.bind(*arguments, **keywords).arguments
            values = {field.name: given.pop(field.name, None) for field in fields}
            return function(**given, options=checked_options(model, values, without))

        vars(public)["__signature__"] = after
        return public

    return cast(_Decorator[Fields, Kind], decorate)
