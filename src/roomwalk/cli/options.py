"""The flags that several commands share, made from the fields of evaluation/options.py."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from typer import Option

from roomwalk.errors import InputError
from roomwalk.evaluation.options import Options, RunOptions

_Command = Callable[..., None]


def with_flags(
    kind: type[Options], without: Collection[str] = (), help: Mapping[str, str] | None = None
) -> Callable[[_Command], _Command]:
    """Replace a command's `options` parameter by a flag for each field of `kind`, less `without`.

    `help` has other help texts, by field.
    """
    flags = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[_type_of(kind, name), flag(name, (help or {}).get(name), kind)],
        )
        for name in kind.flags()
        if name not in without
    ]

    def decorate(function: _Command) -> _Command:
        @functools.wraps(function)
        def command(**given: Any) -> None:
            from roomwalk.evaluation.config_files import checked_options

            values = {parameter.name: given.pop(parameter.name) for parameter in flags}
            values["settings"] = settings_in(values.get("settings"))
            function(**given, options=checked_options(kind, values, without))

        parameters: list[Parameter] = []
        for name, parameter in signature(function).parameters.items():
            own = parameter.replace(kind=Parameter.KEYWORD_ONLY)
            parameters += flags if name == "options" else [own]
        vars(command)["__signature__"] = signature(function).replace(parameters=parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def flag(name: str, help: str | None = None, kind: type[Options] = RunOptions) -> Any:
    """Typer's description of one option, for a command that takes it on its own."""
    declared = kind.flags()[name]
    return Option(
        f"--{(declared.name or name).replace('_', '-')}",
        metavar=declared.metavar,
        help=" ".join((help or kind.model_fields[name].description or "").split()),
    )


def _type_of(kind: type[Options], name: str) -> Any:
    """What Typer parses the flag as. The field then checks the value."""
    annotation = kind.model_fields[name].annotation
    if get_origin(annotation) in (Sequence, Mapping):
        return list[str] | None
    for simple in (bool, int, float, tuple[float, float, float]):
        if simple in (annotation, *get_args(annotation)):
            return simple | None
    return str | None


Data = Annotated[str | None, flag("data")]
Split = Annotated[str | None, flag("split")]
Episodes = Annotated[Path | None, flag("episodes")]
Limit = Annotated[int | None, flag("limit")]
Sample = Annotated[int | None, flag("sample")]
BaseUrl = Annotated[str | None, flag("base_url")]
Set = Annotated[list[str] | None, flag("settings")]
Seed = Annotated[int | None, flag("seed")]
Concurrency = Annotated[int | None, flag("concurrency")]
Budget = Annotated[float | None, flag("budget")]


def settings_in(assignments: Sequence[str] | None) -> dict[str, object]:
    from roomwalk.evaluation.config_files import setting_key

    settings: dict[str, object] = {}
    for text in assignments or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set {text} has no value. Write it as --set {text}=VALUE.")
        settings[setting_key(key)] = None if value in ("", "null") else value.strip()
    return settings
