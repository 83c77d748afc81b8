"""YAML without its surprises: no repeated keys, octal numbers, dates or exploding aliases."""

import re
from pathlib import Path
from typing import Any

import yaml

from roomwalk.errors import InputError
from roomwalk.world.formats.json_text import too_deep
from roomwalk.world.limits import MOST_NESTING, MOST_YAML_CHARACTERS, MOST_YAML_VALUES

_TAG = "tag:yaml.org,2002:"
_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*|\d*\.\d*([eE][-+]\d+)?|\.inf|\.nan)", re.IGNORECASE)
_CORE_TAGS = {
    _TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge")
}


class _Loader(yaml.SafeLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        """YAML 1.1 would read 010 as 8, 12_0 as 120 and 2024-01-02 as a date."""
        tag: str = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        is_odd_number = tag in (_TAG + "int", _TAG + "float") and not _PLAIN_NUMBER.fullmatch(value)
        return _TAG + "str" if is_odd_number or tag not in _CORE_TAGS else tag


def with_plain_spaces(text: str) -> str:
    """Web pages and word processors put no-break spaces where YAML needs plain ones."""
    return re.sub(r"(?m)(?:^|(?<=[:-]))[ \xa0]+", lambda found: " " * len(found[0]), text)


def parse_yaml(path: Path, text: str) -> object:
    if len(text) > MOST_YAML_CHARACTERS:
        raise InputError(
            f"{path}: is over the limit of {MOST_YAML_CHARACTERS:,} characters. Check the path."
        )
    text = with_plain_spaces(text)
    try:
        _check_nesting(path, text)
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _check_nodes(path, root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        reason = " ".join(str(error.problem).split())[:200]
        fix = "Use spaces, not tabs." if "'\\t'" in reason else "Mend that line."
        raise InputError(f"{where}: is not valid YAML ({reason}). {fix}") from None
    except (yaml.YAMLError, ValueError, LookupError, OverflowError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: is not valid YAML ({reason}). Mend that value.") from None


def _check_nesting(path: Path, text: str) -> None:
    """Before composing, which recurses."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MOST_NESTING:
            mark = event.start_mark
            raise too_deep(f"{path}, line {mark.line + 1}" if mark else str(path))


def _check_nodes(path: Path, root: yaml.Node) -> None:
    waiting, count = [(root, 0)], 1
    while waiting:
        node, depth = waiting.pop()
        where = f"{path}, line {node.start_mark.line + 1}"
        if depth > MOST_NESTING:
            raise too_deep(where)
        if node.tag not in _CORE_TAGS:
            raise InputError(f"{where}: has the tag {node.tag!r}. Write the plain value.")
        if isinstance(node, yaml.ScalarNode):
            if re.search("[\0\ud800-\udfff]", node.value):
                raise InputError(f"{where}: has an escape that is no character. Remove it.")
            continue
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats(path, [key for key, _ in node.value])
            children = [each for pair in node.value for each in pair]
        if (count := count + len(children)) > MOST_YAML_VALUES:
            raise InputError(
                f"{path}: has more than the limit of {MOST_YAML_VALUES:,} values, counting what "
                "its aliases stand for. Shorten it."
            )
        waiting += [(child, depth + 1) for child in children]


def _refuse_repeats(path: Path, keys: list[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise InputError(
                    f"{path}, line {key.start_mark.line + 1}: repeats {key.value!r}. Keep one."
                )
            seen.add(key.value)
