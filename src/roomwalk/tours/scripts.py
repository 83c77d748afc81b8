"""The values that scripts write out, worked out from tree-sitter's syntax tree.

Nothing is run. An expression that depends on more than constants and simple helper functions is
an `Unknown`, which carries its line.
"""

import json
import math
import operator
import re
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from roomwalk.errors import InputError
from roomwalk.tours.entries import UNKNOWN_KEYS, ScriptObject, Unknown

_MOST_STEPS, _LONGEST_STRING, _DEEPEST = 3_000_000, 100_000, 500
_MOST_OPEN_BRACKETS = 2000
_QUERY = """
    [(object) (array) (call_expression)] @value
    (call_expression) @call
    (assignment_expression) @assignment
    (augmented_assignment_expression left: (_) @changed)
    (unary_expression operator: "delete" argument: (_) @changed)
    (variable_declarator name: (identifier) value: (_)) @declaration
    (function_declaration) @declaration
    (string) @string
"""
_WRAPPERS = {
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
}
_FUNCTIONS = {"arrow_function", "function_expression", "function_declaration", "method_definition"}
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MATH: dict[str, Callable[[float], float]] = {
    "round": lambda number: math.floor(number + 0.5),
    "floor": math.floor,
    "degToRad": math.radians,
}
_UNCHANGED_BY = ("require", "freeze", "ref", "reactive", "encodeURI")
_CHANGED_BY = ("unshift", "splice", "pop", "shift")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": " ", "f": " ", "v": " ", "\n": ""}
_LIST_OF_LINKS = re.compile(r"(?<!this)\.(hotSpots|linkHotspots)$")
_LOOP_OVER_LINKS = re.compile(r"(for ?\(.* of )?[\w.[\]]+\.hotSpots(\)|\.forEach)")

_Names = Mapping[str, object]


@dataclass(frozen=True)
class Function:
    node: Node
    where: str

    @property
    def source(self) -> str:
        return _text(self.node)


@dataclass(frozen=True)
class _Script:
    file: Path
    root: Node
    first_line: int
    found: dict[str, list[Node]]


class Scripts:
    """The scripts of one page, which share their global names. `add` each, then `evaluate`."""

    def __init__(self) -> None:
        self.stray_hotspots: list[object] = []
        """Hotspots that are added or changed in a scene that cannot be worked out, as in a loop."""
        self._scripts: dict[int, _Script] = {}
        self._memo: dict[int, object] = {}
        self._blocks: dict[int, dict[str, Node | None]] = {}
        self._assigned: dict[int, dict[str, list[Node]]] = {}
        self._inlining: set[int] = set()
        self._steps = 0

    def add(self, file: Path, code: str, first_line: int = 1) -> list[tuple[str, bool]]:
        """Returns each string in it, and whether that is the name of an imported module."""
        if _nests_too_deeply(code):
            raise InputError(f"{file}: nests too deeply to be read. Save the tour as JSON.")
        root = _parse(code)
        cursor = QueryCursor(_query())
        cursor.set_max_start_depth(_DEEPEST)
        found = cursor.captures(root)
        for nodes in found.values():
            nodes.sort(key=lambda node: node.start_byte)
        self._scripts[root.id] = _Script(file, root, first_line, found)
        imported = {_field(node, "source").id for node in root.children if "import" in node.type}
        return [(_text(node)[1:-1], node.id in imported) for node in found.get("string", [])]

    def evaluate(self, words: re.Pattern[str]) -> list[tuple[Path, object]]:
        """The objects, arrays and results of calls in each script that has one of the `words`."""
        values = []
        for script in self._scripts.values():
            if not words.search(_text(script.root)):
                continue
            if broken := _broken_literal(script.root):
                raise InputError(
                    f"{self._where(broken)}: is cut short, or is not plain JavaScript. "
                    "Mend it, or save the page as a browser gets it."
                )
            steps = [
                (node.start_byte if kind == "value" else node.end_byte, kind, node)
                for kind in ("value", "call", "assignment", "changed")
                for node in script.found.get(kind, [])
            ]
            for _, kind, node in sorted(steps, key=lambda step: step[0]):
                if kind == "value":
                    values.append((script.file, self._value(node, {})))
                elif kind == "call":
                    self._apply_call(node)
                elif kind == "assignment":
                    self._apply_assignment(node)
                else:
                    self._apply_change(node, node.parent or node)
        return values

    def calls(self, method: str) -> Iterator[list[object]]:
        """The arguments of each call of a method or function with that name."""
        for node in self._all("call"):
            if _callee(node) == method:
                yield self._items(_field(node, "arguments"), {})

    def named(self, name: str) -> object:
        return self._value(self._globals.get(name), {})

    def call(self, function: object, *arguments: object) -> object:
        """What a simple function returns. None if it is no such function."""
        return self._inline(function, list(arguments), {})

    # Statements that change a value

    def _apply_assignment(self, node: Node) -> None:
        left = _field(node, "left")
        owner = self._owner(left)
        if isinstance(owner, dict) and (key := self._key(left, {})):
            # One inside a function or a branch may never run, so it only fills a gap.
            if not owner.get(key) or _always_runs(node):
                value = self._value(_field(node, "right"), {})
                if not (isinstance(value, Unknown) and isinstance(owner.get(key), str)):
                    owner[key] = value
        elif _LIST_OF_LINKS.search(_text(left)):
            added = self._value(_field(node, "right"), {})
            self.stray_hotspots += added if isinstance(added, list) else []
        else:
            self._apply_change(left, node)

    def _apply_change(self, target: Node, statement: Node) -> None:
        """A change whose effect is not worked out, such as `+=` or `delete`."""
        if isinstance(owner := self._owner(target), dict) or target.type == "subscript_expression":
            self._mark_changed(owner, statement)
        elif _text(target).endswith((".yaw", ".sceneId")) and any(
            _LOOP_OVER_LINKS.match(_text(above)[:200]) for above in _ancestors(target)
        ):
            self.stray_hotspots.append(self._unknown(statement))

    def _apply_call(self, node: Node) -> None:
        name, function = _callee(node), _field(node, "function")
        if name == "push":
            owner, added = self._owner(function), self._items(_field(node, "arguments"), {})
            if isinstance(owner, list):
                is_conditional = any(above.type == "if_statement" for above in _ancestors(node))
                owner += [self._unknown(node)] if is_conditional else added
            elif _LIST_OF_LINKS.search(_text(_field(function, "object"))):
                self.stray_hotspots += added
        elif name in _CHANGED_BY:
            self._mark_changed(self._owner(function), node)
        elif name == "assign" and (arguments := self._items(_field(node, "arguments"), {})):
            self._mark_changed(arguments[0], node)

    def _owner(self, member: Node) -> object:
        return self._value(member.child_by_field_name("object"), {})

    def _mark_changed(self, container: object, statement: Node) -> None:
        if isinstance(container, list):
            container.append(self._unknown(statement))
        elif isinstance(container, dict):
            container.setdefault(UNKNOWN_KEYS, self._unknown(statement))

    # Names

    def _all(self, kind: str) -> Iterator[Node]:
        return (node for script in self._scripts.values() for node in script.found.get(kind, []))

    @cached_property
    def _globals(self) -> dict[str, Node]:
        """What a name means where its own script does not declare it."""
        names: dict[str, Node] = {}
        for node in self._all("declaration"):
            names.setdefault(_text(_field(node, "name")), node.child_by_field_name("value") or node)
        for node in self._all("assignment"):
            name = _text(_field(node, "left")).removeprefix("window.")
            names.setdefault(name, _field(node, "right"))
        return names

    def _declared(self, node: Node) -> Node | None:
        name, runs_later = _text(node), False
        for scope in _ancestors(node):
            if scope.id not in self._blocks:
                self._blocks[scope.id] = dict(_declarations(scope))
                self._assigned[scope.id] = _values_in_order(scope)
            # Pages use one variable again and again, for each scene's hotspots in turn.
            values = self._assigned[scope.id].get(name, [])
            count = bisect(values, node.start_byte, key=lambda value: value.end_byte)
            if count and not runs_later:
                return values[count - 1]
            runs_later |= scope.type in _FUNCTIONS
            if name in self._blocks[scope.id]:
                return self._blocks[scope.id][name]
        return self._globals.get(name)

    # Expressions

    def _where(self, node: Node) -> str:
        script = self._scripts[[node, *_ancestors(node)][-1].id]
        return f"{script.file}, line {script.first_line + node.start_point.row}"

    def _unknown(self, node: Node, *causes: object) -> Unknown:
        """The first unknown of `causes`, if any, since the trouble starts there."""
        for cause in causes:
            if isinstance(cause, Unknown):
                return cause
        return Unknown(self._where(node), " ".join(_text(node)[:400].split())[:120])

    def _value(self, node: Node | None, names: _Names) -> object:
        """`names` are the parameters and constants of the functions that are being called."""
        if node is None:
            return None
        self._spend(1, node)
        if names:
            return self._compute(node, names)
        if node.id not in self._memo:
            self._memo[node.id] = None  # Ends the search for a value that needs itself.
            self._memo[node.id] = self._compute(node, names)
        return self._memo[node.id]

    def _spend(self, steps: int, node: Node) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise InputError(
                f"{self._where(node)}: holds too many values to read. Save the tour as JSON."
            )

    def _compute(self, node: Node, names: _Names) -> object:
        def part(field: str) -> object:
            return self._value(node.child_by_field_name(field), names)

        match node.type:
            case "string" | "template_string":
                return self._string(node, [self._piece(p, names) for p in node.named_children])
            case "number":
                with suppress(ValueError):
                    # A whole number may be a scene's name, and 1.0 is not the name 1.
                    text = _text(node)
                    return int(text) if text.isdecimal() and len(text) < 16 else float(text)
            case "true" | "false":
                return node.type == "true"
            case "null" | "undefined":
                return None
            case "object":
                return self._object(node, names)
            case "array":
                return self._items(node, names)
            case "identifier" | "shorthand_property_identifier":
                if (name := _text(node)) in names:
                    return names[name]
                if declared := self._declared(node):
                    return self._value(declared, {})
            case "member_expression" | "subscript_expression":
                return self._member(node, names)
            case "unary_expression":
                return self._combine(node, 0, part("argument"))
            case "binary_expression" | "augmented_assignment_expression":
                return self._combine(node, part("left"), part("right"))
            case "ternary_expression":
                if not isinstance(condition := part("condition"), Unknown):
                    return part("consequence" if _is_truthy(condition) else "alternative")
            case "call_expression" | "new_expression":
                return self._call(node, names)
            case kind if kind in _FUNCTIONS:
                return Function(node, self._where(node))
            case kind if kind in _WRAPPERS:
                return self._value(next(iter(_children(node)), None), names)
        return self._unknown(node)

    def _piece(self, node: Node, names: _Names) -> object:
        text = _text(node)
        if node.type == "template_substitution":
            return self._value(next(iter(_children(node)), None), names)
        if node.type != "escape_sequence":
            return text
        if text[1] in "ux" and text[2:]:
            return chr(min(int(text[2:].strip("{}"), 16), 0x10FFFF))
        return _ESCAPES.get(text[1], text[1:])

    def _string(self, node: Node, pieces: list[object]) -> object:
        texts = list(map(_as_text, pieces))
        if None in texts:
            return self._unknown(node, *pieces)
        if len(text := "".join(map(str, texts))) > _LONGEST_STRING:
            return text[:100] if text.startswith("data:") else self._unknown(node)
        # JavaScript writes a character beyond U+FFFF as two halves.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _combine(self, node: Node, left: object, right: object) -> object:
        sign = _text(_field(node, "operator"))
        if sign in ("||", "??"):
            if isinstance(left, Unknown):
                # A default stands, as for a setting in the page's address. [] and 0 say nothing.
                return right if right or right == "" else left
            return left if (_is_truthy(left) if sign == "||" else left is not None) else right
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return self._unknown(node, left, right)
        if sign == "!":
            return not _is_truthy(right)
        if sign in ("===", "!==") and not isinstance(left, dict | list):
            return (left == right) == (sign == "===")
        is_text = isinstance(left, str) or isinstance(right, str)
        if sign in ("+", "+=") and is_text and node.type != "unary_expression":
            return self._string(node, [left, right])
        if isinstance(left, int | float) and isinstance(right, int | float):
            with suppress(ArithmeticError, KeyError):
                return _ARITHMETIC[sign.removesuffix("=")](float(left), right)
        return self._unknown(node)

    def _object(self, node: Node, names: _Names) -> ScriptObject:
        entries = ScriptObject()
        entries.where = self._where(node)
        for child in _children(node):
            if child.type == "spread_element":
                if isinstance(spread := self._value(_children(child)[0], names), dict):
                    self._spend(len(spread), child)
                    entries |= spread
                elif isinstance(spread, Unknown):
                    entries[UNKNOWN_KEYS] = spread
            elif child.type == "shorthand_property_identifier":
                entries[_text(child)] = self._value(child, names)
            elif (key := self._key(child, names)) is not None:
                entries[key] = self._value(_field(child, "value"), names)
            else:
                entries[UNKNOWN_KEYS] = self._unknown(child)
        return entries

    def _key(self, node: Node, names: _Names) -> str | None:
        fields = (node.child_by_field_name(name) for name in ("key", "property", "index", "name"))
        key = next(filter(None, fields), None)
        if key and key.type == "property_identifier":
            return _text(key)
        if key and key.type == "computed_property_name":
            key = _children(key)[0]
        return _as_text(self._value(key, names))

    def _items(self, node: Node | None, names: _Names) -> list[object]:
        items: list[object] = []
        for child in _children(node) if node else []:
            if child.type != "spread_element":
                items.append(self._value(child, names))
            elif isinstance(spread := self._value(_children(child)[0], names), list):
                self._spend(len(spread), child)
                items += spread
            else:
                items.append(self._unknown(child, spread))
        return items

    def _member(self, node: Node, names: _Names) -> object:
        owner_node, key = _field(node, "object"), self._key(node, names)
        if key and owner_node.type == "identifier" and _text(owner_node) in ("Math", "window"):
            return math.pi if key == "PI" else self.named(key) or self._unknown(node)
        owner = self._value(owner_node, names)
        if isinstance(owner, list) and key and key.isdecimal() and len(key) < 9:
            return owner[int(key)] if int(key) < len(owner) else self._unknown(node)
        # An object that starts empty is filled in later.
        if isinstance(owner, dict) and owner and key is not None:
            return owner.get(key, owner.get(UNKNOWN_KEYS))
        return self._unknown(node, owner)

    def _call(self, node: Node, names: _Names) -> object:
        callee = node.child_by_field_name("function") or _field(node, "constructor")
        name, arguments = _callee(node), self._items(node.child_by_field_name("arguments"), names)
        first = arguments[0] if arguments else None
        result: object = None
        if name == "map":
            if isinstance(items := self._value(callee.child_by_field_name("object"), names), list):
                mapped = (self._inline(first, [item, at], names) for at, item in enumerate(items))
                result = [self._unknown(node) if item is None else item for item in mapped]
        elif name in _UNCHANGED_BY:
            result = first
        elif name == "URL":
            result = {"href": first}
        elif name in _MATH and isinstance(first, int | float) and math.isfinite(first):
            result = _MATH[name](first)
        elif name == "parse" and isinstance(first, str):
            with suppress(ValueError):
                result = json.loads(first)
        else:
            result = self._inline(self._value(callee, names), arguments, {})
        return self._unknown(node) if result is None else result

    def _inline(self, function: object, arguments: list[object], outer: _Names) -> object:
        """The result of a function that at most declares some constants before it returns."""
        # A function that calls itself would never end.
        if not isinstance(function, Function) or function.node.id in self._inlining:
            return None
        body, constants = function.node.child_by_field_name("body"), list[Node]()
        if body and body.type == "statement_block":
            *before, last = _children(body) or [body]
            if last.type != "return_statement" or any(s.type not in _DECLARATIONS for s in before):
                return None
            constants = [constant for statement in before for constant in _children(statement)]
            body = next(iter(_children(last)), None)
        self._inlining.add(function.node.id)
        try:
            names = dict(outer)
            for index, parameter in enumerate(_parameters(function.node)):
                given = arguments[index] if index < len(arguments) else None
                if given is None:
                    given = self._value(parameter.child_by_field_name("value"), {})
                names[_text(_field(parameter, "pattern"))] = given
            for constant in constants:
                value = self._value(constant.child_by_field_name("value"), names)
                names[_text(_field(constant, "name"))] = value
            return self._value(body, names)
        finally:
            self._inlining.discard(function.node.id)


def is_javascript(code: str) -> bool:
    return not _nests_too_deeply(code) and not _parse(code).has_error


def _nests_too_deeply(code: str) -> bool:
    """Thousands of open brackets would keep tree-sitter busy for minutes."""
    steps = (1 if bracket in "[{(" else -1 for bracket in re.findall(r"[][{}()]", code))
    return max(accumulate(steps), default=0) > _MOST_OPEN_BRACKETS


@cache
def _language() -> Language:
    """TSX, whose grammar takes in JavaScript, JSX and TypeScript."""
    return Language(tree_sitter_typescript.language_tsx())


@cache
def _query() -> Query:
    return Query(_language(), _QUERY)


def _parse(code: str) -> Node:
    return Parser(_language()).parse(code.encode(errors="replace")).root_node


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _field(node: Node, name: str) -> Node:
    return node.child_by_field_name(name) or node


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _callee(node: Node) -> str:
    function = node.child_by_field_name("function") or _field(node, "constructor")
    name = _field(function, "property")
    return _text(name) if name.type.endswith("identifier") else ""


def _parameters(function: Node) -> list[Node]:
    if single := function.child_by_field_name("parameter"):
        return [single]
    listed = function.child_by_field_name("parameters")
    return _children(listed) if listed else []


def _statements(scope: Node) -> list[Node]:
    return _children(scope) if scope.type in ("program", "statement_block") else []


def _declarations(scope: Node) -> Iterator[tuple[str, Node | None]]:
    """A parameter, or the variable of a loop, has no value."""
    patterns = [_field(scope, "left")] if scope.type == "for_in_statement" else []
    if scope.type in _FUNCTIONS:
        patterns = [_field(parameter, "pattern") for parameter in _parameters(scope)]
    elif scope.type == "for_statement":
        patterns = [_field(name, "name") for name in _children(_field(scope, "initializer"))[:1]]
    for pattern in patterns:
        yield from ((name, None) for name in re.findall(r"[\w$]+", _text(pattern)))
    for statement in _statements(scope):
        statement = _field(statement, "declaration")
        if statement.type == "function_declaration":
            yield _text(_field(statement, "name")), statement
        elif statement.type in _DECLARATIONS:
            for declarator in _children(statement):
                if value := declarator.child_by_field_name("value"):
                    yield _text(_field(declarator, "name")), value
        elif statement.type == "import_statement" and (
            # A bundler turns an imported picture into its address.
            default := re.match(r"import\s+([\w$]+)\s+from", _text(statement))
        ):
            yield default[1], statement.child_by_field_name("source")


def _values_in_order(scope: Node) -> dict[str, list[Node]]:
    """What a block's own statements give each name, by a declaration or an assignment."""
    values: dict[str, list[Node]] = {}
    for statement in _statements(scope):
        for part in _children(statement):
            if part.type == "assignment_expression" and statement.type == "expression_statement":
                values.setdefault(_text(_field(part, "left")), []).append(_field(part, "right"))
            elif part.type == "augmented_assignment_expression":
                values.setdefault(_text(_field(part, "left")), []).append(part)
            elif part.type == "variable_declarator" and (
                value := part.child_by_field_name("value")
            ):
                values.setdefault(_text(_field(part, "name")), []).append(value)
    return values


def _always_runs(assignment: Node) -> bool:
    return [node.type for node in _ancestors(assignment)] == ["expression_statement", "program"]


def _broken_literal(root: Node) -> Node | None:
    """A syntax error in the tour's own values, which would otherwise lose part of it unnoticed."""
    waiting = [(root, False)]
    while waiting:
        node, in_tour = waiting.pop()
        if node.type in ("object", "array", "ERROR", "arguments"):
            in_tour = in_tour or bool(
                re.search(r"(?i)(panorama|hotspots|nodeId)\W?\s*:", _text(node))
            )
            if not in_tour:
                continue
        elif node.type == "statement_block":
            in_tour = False
        faulty = [child for child in node.children if child.has_error]
        if in_tour and not faulty:
            return node
        waiting += [(child, in_tour) for child in reversed(faulty)]
    return None


def _as_text(value: Any) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (str, int, float) else None


def _is_truthy(value: object) -> bool:
    return isinstance(value, dict | list) or bool(value)
