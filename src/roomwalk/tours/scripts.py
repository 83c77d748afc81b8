"""The constant values written in a page, its scripts and its JSON files.

Nothing is run. Expressions are folded from tree-sitter's syntax tree, and one that depends on
anything but constants is None.
"""

import json
import math
import operator
import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from roomwalk.data.formats.files import parse_json, read_text
from roomwalk.errors import InputError
from roomwalk.tours.site import Site
from roomwalk.tours.tour import parse_html

PAGE_SUFFIXES = (".html", ".htm", ".php", ".vue", ".svelte", ".astro", ".ejs")
SCRIPT_SUFFIXES = (".js", ".mjs", ".jsx", ".ts", ".tsx")
MOST_BYTES = 50_000_000

_TOUR_WORDS = re.compile(r"(?i)panorama|cubeMap|multiRes|hotspots|nodeId|startscene")
_SCENE_PART = re.compile(r"(?<!this)\.(hotSpots|linkHotspots|northOffset)$")
_SCENE_LIST = re.compile(r"\.(hotSpots|linkHotspots|links|scenes)\b")
_LINK_PART = re.compile(r"\.(yaw|pitch|sceneId|nodeId|target|panorama)$")
_TEXT_KEYS = ("title", "name", "text", "caption")
_LIBRARY = re.compile(
    r"(?i)pannellum|marzipano|photo-sphere|three|jquery|bootstrap|^tour\.js|\.min\."
)
_LIBRARY_BYTES = 40_000
_MOST_FILES, _MOST_STEPS, _LONGEST = 200, 3_000_000, 100_000
_QUERY = """
    [(object) (array)] @literal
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
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": " ", "f": " ", "v": " ", "\n": ""}

_Names = Mapping[str, object]


@dataclass(frozen=True)
class Function:
    node: Node

    @property
    def source(self) -> str:
        return _text(self.node)


@dataclass(frozen=True)
class _Script:
    file: Path
    root: Node
    first_line: int
    found: dict[str, list[Node]]


class Document:
    """A file, with the scripts, frames and JSON files inside `root` that it names."""

    def __init__(self, entry: Path, root: Path | None) -> None:
        self.entry, self.root = entry, root
        self.texts: dict[Path, str] = {}
        self.xml_files: list[Path] = []
        self.problems: list[InputError] = []
        """Why a file or a script that may hold a tour could not be read."""
        self._scripts: list[_Script] = []
        self._values: list[tuple[Path, object]] = []
        self._pages: dict[Path, Path | None] = {}
        self._memo: dict[int, object] = {}
        self._blocks: dict[int, dict[str, Node | None]] = {}
        self._assigned: dict[int, dict[str, list[Node]]] = {}
        self._losses: dict[int, tuple[object, list[str]]] = {}
        """What an object or array lacks, by its id. It is kept, so that no other gets that id."""
        self._copies: list[tuple[Sized, int, object, Node]] = []
        """Each source of a spread or a `map`, its length then, the copy and the code."""
        self._unplaced: list[str] = []
        """Changes to some scene, as a loop makes them."""
        self._inlining: set[int] = set()
        self._steps = 0
        try:
            self._read(entry, None)
            self._fold()
        except RecursionError:
            raise InputError(
                f"{entry}: nests too deeply to be read. Save the tour as JSON."
            ) from None

    def site(self, file: Path, tour: object = None) -> Site:
        """With a warning for each part of `tour` that was written, and is not in its value."""
        site = Site(file, self.root, self._pages.get(file))
        lost = (text for each in containers_in(tour, set()) for text in self._lost_from(each))
        for text in dict.fromkeys([*lost, *self._unplaced]):
            site.warn(text)
        return site

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, text, re.IGNORECASE) for text in self.texts.values())

    @cached_property
    def containers(self) -> list[tuple[Path, Any]]:
        """Every object and array once, each before those inside it."""
        seen: set[int] = set()
        return [(file, each) for file, value in self._values for each in containers_in(value, seen)]

    def calls(self, method: str) -> Iterator[list[object]]:
        """The arguments of each call of a method or function with that name."""
        for node in self._all("call"):
            if _callee(node) == method:
                yield self._items(_field(node, "arguments"), {})

    def named(self, name: str) -> object:
        return self._value(self._globals.get(name), {})

    def substitute(self, function: object, *arguments: object) -> object:
        """What a function gives, if its whole body is one expression."""
        return self._inline(function, list(arguments), {})

    # Reading files

    def _read(self, file: Path, page: Path | None) -> None:
        suffix = file.suffix.lower()
        if file in self._pages or len(self._pages) >= _MOST_FILES:
            return
        self._pages[file] = page = file if suffix in PAGE_SUFFIXES else page
        size = file.stat().st_size
        is_library = _LIBRARY.search(file.name) and size > _LIBRARY_BYTES and file != self.entry
        if suffix == ".xml":
            self.xml_files.append(file)
        if suffix == ".xml" or size > MOST_BYTES:
            return
        try:
            text = read_text(file)
            if is_library and not re.search(r"""(sceneId|nodeId|target)"?: ?["']\w""", text):
                return
            self.texts[file] = text
            if suffix in PAGE_SUFFIXES:
                urls = list(self._read_page(file, text))
            elif suffix in SCRIPT_SUFFIXES:
                urls = self._add_script(file, text)
            else:
                urls = self._read_json(file, text)
        except InputError as error:
            self.problems.append(error)
            return
        for url in dict.fromkeys(urls):
            if named := self._named_file(file, url):
                self._read(named, page)

    def _named_file(self, file: Path, url: str) -> Path | None:
        site = Site(file, self.root or file.parent, self._pages[file])
        path = re.split(r"[?#]", url)[0].lower()
        if len(url) < 300 and path.endswith((*SCRIPT_SUFFIXES, ".json", ".xml")):
            return None if "//" in path else site.existing(url)
        if url.startswith("frame:"):
            found = site.existing(url.removeprefix("frame:"))
            return found if found and found.suffix.lower() in PAGE_SUFFIXES else None
        if url.startswith("import:"):
            guesses = (url.removeprefix("import:") + suffix for suffix in SCRIPT_SUFFIXES)
            return next(filter(None, map(site.existing, guesses)), None)
        return None

    def _read_page(self, file: Path, text: str) -> Iterator[str]:
        for element in parse_html(text).iter("script", "iframe"):
            source = element.get("src") or ""
            if element.tag == "iframe":
                # Pannellum's own viewer takes its settings after the # of its address.
                settings = {k: unquote(v) for k, v in re.findall(r"[#?&](\w+)=([^&]*)", source)}
                self._values.append((file, settings))
                yield from (settings.get("config", ""), "frame:" + re.split("[?#]", source)[0])
            elif source:
                yield source
            elif code := element.text:
                code = f"({code})" if "json" in (element.get("type") or "") else code
                yield from self._add_script(file, code, element.sourceline or 1)

    def _read_json(self, file: Path, text: str) -> list[str]:
        try:
            self._values.append((file, parse_json(file, text, self._note_repeat)))
        except InputError:
            # People paste a script's object into a .json file, comments and all.
            if not text.strip() or _parse(f"({text}\n)").has_error:
                raise
            return self._add_script(file, f"({text}\n)")
        return []

    def _add_script(self, file: Path, code: str, first_line: int = 1) -> list[str]:
        """Gives the addresses that it may load."""
        root = _parse(code)
        found = QueryCursor(_query()).captures(root)
        for nodes in found.values():
            nodes.sort(key=lambda node: node.start_byte)
        self._scripts.append(_Script(file, root, first_line, found))
        urls = []
        for node in found.get("string", []):
            is_import = node.parent and node.parent.type == "import_statement"
            url = _text(node)[1:-1]
            urls += [url, f"import:{url}"] if is_import and url.startswith((".", "@/")) else [url]
        return urls

    # Folding expressions

    def _all(self, kind: str) -> Iterator[Node]:
        return (node for script in self._scripts for node in script.found.get(kind, []))

    def _fold(self) -> None:
        for script in self._scripts:
            if not _TOUR_WORDS.search(_text(script.root)):
                continue
            if broken := _broken_literal(script.root):
                line = script.first_line + broken.start_point.row
                self.problems.append(
                    InputError(
                        f"{script.file}, line {line}: is cut short, or is not plain JavaScript. "
                        "Mend it, or save the page as a browser gets it."
                    )
                )
                continue
            nodes = [*script.found.get("literal", []), *script.found.get("call", [])]
            for node in sorted(nodes, key=lambda node: node.start_byte):
                self._values.append((script.file, self._value(node, {})))
        for node in self._all("assignment"):
            left = _field(node, "left")
            if isinstance(owner := self._value(left.child_by_field_name("object"), {}), dict):
                key = self._key(left, {})
                # One inside a function or a branch may never run, so it only fills a gap.
                if key and (not owner.get(key) or _always_runs(node)):
                    value = self._value(_field(node, "right"), {})
                    owner[key] = owner.get(key) if value is None else value
            elif isinstance(owner, list) and left.type == "subscript_expression":
                self._note(owner, [_unread(node)])
            elif _SCENE_PART.search(_text(left)) or _changes_every_link(left):
                self._unplaced.append(_unread(node))
        for node in self._all("changed"):
            if (owner := self._value(node.child_by_field_name("object"), {})) is not None:
                self._note(owner, [_unread(node.parent or node)])
            elif _changes_every_link(node):
                self._unplaced.append(_unread(node.parent or node))
        for node in self._all("call"):
            owner_node = _field(node, "function").child_by_field_name("object")
            if _callee(node) == "push" and isinstance(owner := self._value(owner_node, {}), list):
                added = self._items(_field(node, "arguments"), {})
                owner += filter(None, added)
                self._note(owner, [_unread(node)] if None in added else self._lost_from(added))
                if any(each.type == "if_statement" for each in _ancestors(node)):
                    self._note(owner, [f"{_short(node)!r} is read, though it may not run."])
            elif _callee(node) == "push" and owner_node and _SCENE_PART.search(_text(owner_node)):
                self._unplaced.append(_unread(node))
            elif _callee(node) in ("unshift", "splice", "pop", "shift", "assign"):
                arguments = self._items(_field(node, "arguments"), {})
                is_assign = _callee(node) == "assign" and arguments
                changed = arguments[0] if is_assign else self._value(owner_node, {})
                self._note(changed, [_unread(node)])
        for source, length, copy, node in self._copies:
            self._note(copy, self._lost_from(source) + [_unread(node)] * (len(source) > length))

    @cached_property
    def _globals(self) -> dict[str, Node]:
        """What a name means where its own script does not declare it."""
        names: dict[str, Node] = {}
        for node in self._all("declaration"):
            names.setdefault(_text(_field(node, "name")), node.child_by_field_name("value") or node)
        for node in self._all("assignment"):
            names.setdefault(
                _text(_field(node, "left")).removeprefix("window."), _field(node, "right")
            )
        return names

    def _declared(self, node: Node) -> Node | None:
        name, scope, runs_later = _text(node), node.parent, False
        while scope:
            if scope.id not in self._blocks:
                self._blocks[scope.id] = dict(_declarations(scope))
                self._assigned[scope.id] = _values_in_order(scope)
            # Pages use one variable again and again, for each scene's hotspots in turn.
            values = self._assigned[scope.id].get(name, [])
            count = bisect(values, node.start_byte, key=lambda each: each.end_byte)
            if count and not runs_later:
                # A table that a script reworks is still much the same, but an angle is not.
                is_number = isinstance(self._value(values[0], {}), int | float)
                if is_number or self._value(values[count - 1], {}) is not None:
                    return values[count - 1]
            runs_later |= scope.type in _FUNCTIONS
            if name in self._blocks[scope.id]:
                return self._blocks[scope.id][name]
            scope = scope.parent
        return self._globals.get(name)

    def _value(self, node: Node | None, names: _Names) -> object:
        """`names` are the parameters of the functions that are being substituted."""
        if node is None:
            return None
        self._spend(1)
        if names:
            return self._compute(node, names)
        if node.id not in self._memo:
            self._memo[node.id] = None  # A value that needs itself is unknown.
            self._memo[node.id] = self._compute(node, names)
        return self._memo[node.id]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise InputError(f"{self.entry}: holds too many values to read. Save the tour as JSON.")

    def _compute(self, node: Node, names: _Names) -> object:
        def part(field: str) -> object:
            return self._value(node.child_by_field_name(field), names)

        match node.type:
            case "string" | "template_string":
                pieces = [self._piece(each, names) for each in node.named_children]
                return None if None in pieces else _whole_text("".join(map(str, pieces)))
            case "number":
                return _number(_text(node))
            case "true" | "false":
                return node.type == "true"
            case "object":
                return self._object(node, names)
            case "array":
                return self._items(node, names)
            case "identifier" | "shorthand_property_identifier":
                name = _text(node)
                return names[name] if name in names else self._value(self._declared(node), {})
            case "member_expression" | "subscript_expression":
                return self._member(node, names)
            case "unary_expression":
                return _combine(_text(_field(node, "operator")), 0, part("argument"), unary=True)
            case "binary_expression" | "augmented_assignment_expression":
                sign = _text(_field(node, "operator")).removesuffix("=")
                return _combine(sign, part("left"), part("right"))
            case "call_expression" | "new_expression":
                return self._call(node, names)
            case kind if kind in _FUNCTIONS:
                return Function(node)
            case kind if kind in _WRAPPERS:
                return self._value(next(iter(_children(node)), None), names)
        return None

    def _piece(self, node: Node, names: _Names) -> str | None:
        text = _text(node)
        if node.type == "template_substitution":
            return _as_text(self._value(next(iter(_children(node)), None), names))
        if node.type != "escape_sequence":
            return text
        if text[1] in "ux" and text[2:]:
            return chr(min(int(text[2:].strip("{}"), 16), 0x10FFFF))
        return _ESCAPES.get(text[1], text[1:])

    def _lost_from(self, container: object) -> list[str]:
        return self._losses.get(id(container), (None, []))[1]

    def _note(self, container: object, losses: list[str]) -> None:
        if losses:
            every = dict.fromkeys([*self._lost_from(container), *losses])
            self._spend(len(every))
            self._losses[id(container)] = container, list(every)

    def _note_repeat(self, container: object, key: str) -> None:
        self._note(container, [f"{key[:60]!r} is given twice, and the last is read. Keep one."])

    def _object(self, node: Node, names: _Names) -> dict[str, object]:
        entries: dict[str, object] = {}
        written: dict[str, object] = {}
        for child in _children(node):
            if child.type == "spread_element":
                if isinstance(spread := self._value(source := _children(child)[0], names), dict):
                    self._spend(len(spread))
                    entries |= spread
                    self._copies.append((spread, len(spread), entries, child))
                elif spread is None and _text(source) not in names:  # Or an optional argument.
                    self._note(entries, [_unread(child)])
            elif child.type == "shorthand_property_identifier":
                entries[_text(child)] = self._value(child, names)
            elif key := self._key(child, names):
                entries[key] = self._value(value := _field(child, "value"), names)
                is_computed = value.type in ("call_expression", "ternary_expression")
                if key in _TEXT_KEYS and is_computed and entries[key] is None:
                    self._note(entries, [_unread(child)])
                if written.setdefault(key, text := _text(child).split()) != text:
                    self._note_repeat(entries, key)
        return entries

    def _key(self, node: Node, names: _Names) -> str | None:
        fields = (node.child_by_field_name(each) for each in ("key", "property", "index", "name"))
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
                self._spend(len(spread))
                items += spread
                self._copies.append((spread, len(spread), items, child))
            else:
                self._note(items, [_unread(child)])
        return items

    def _member(self, node: Node, names: _Names) -> object:
        owner_node, key = _field(node, "object"), self._key(node, names)
        if owner_node.type == "identifier" and _text(owner_node) in ("Math", "window"):
            return math.pi if key == "PI" else self.named(key or "")
        owner = self._value(owner_node, names)
        if isinstance(owner, list) and key and key.isdecimal() and len(key) < 9:
            return owner[int(key)] if int(key) < len(owner) else None
        return owner.get(key) if isinstance(owner, dict) else None

    def _call(self, node: Node, names: _Names) -> object:
        callee = node.child_by_field_name("function") or _field(node, "constructor")
        name, arguments = _callee(node), self._items(node.child_by_field_name("arguments"), names)
        first = arguments[0] if arguments else None
        if name == "map":
            items = self._value(callee.child_by_field_name("object"), names)
            if not isinstance(items, list):
                return None
            mapped = [self._inline(first, [item, index], names) for index, item in enumerate(items)]
            self._copies.append((items, len(items), mapped, node))
            return mapped
        if name in ("require", "freeze", "ref", "reactive", "encodeURI"):
            return first
        if name == "URL":
            return {"href": first}
        if name == "degToRad":
            return _combine("*", first, math.pi / 180)
        if name == "parse" and isinstance(first, str):
            with suppress(ValueError):
                return json.loads(first)
        return self._inline(self._value(callee, names), arguments, {})

    def _inline(self, function: object, arguments: list[object], outer: _Names) -> object:
        if not isinstance(function, Function):
            return None
        body = function.node.child_by_field_name("body")
        if body and body.type == "statement_block":
            statements = _children(body)
            if [each.type for each in statements] != ["return_statement"]:
                return None
            body = next(iter(_children(statements[0])), None)
        names = dict(outer)
        for index, parameter in enumerate(_parameters(function.node)):
            default = self._value(parameter.child_by_field_name("value"), {})
            given = arguments[index] if index < len(arguments) else default
            names[_text(parameter.child_by_field_name("pattern") or parameter)] = given
        # A function that calls itself would never end.
        if function.node.id in self._inlining:
            return None
        self._inlining.add(function.node.id)
        try:
            return self._value(body, names)
        finally:
            self._inlining.discard(function.node.id)


def containers_in(value: object, seen: set[int]) -> Iterator[Any]:
    """Each object and array whose id is not yet in `seen`, before those inside it."""
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list) and id(value) not in seen:
            seen.add(id(value))
            yield value
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def _unread(node: Node) -> str:
    return f"{_short(node)!r} is left out, as no script is run. Write its values out."


def _short(node: Node) -> str:
    return " ".join(_text(node)[:200].split())[:60]


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _changes_every_link(target: Node) -> bool:
    """As `link.yaw += 90` does in a loop over a scene's hotspots."""
    loops = (
        each.child_by_field_name("right" if each.type == "for_in_statement" else "function")
        for each in _ancestors(target)
        if each.type == "for_in_statement" or _callee(each) == "forEach"
    )
    return bool(_LINK_PART.search(_text(target))) and any(
        each and _SCENE_LIST.search(_text(each)) for each in loops
    )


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


def _callee(node: Node) -> str:
    function = node.child_by_field_name("function") or _field(node, "constructor")
    name = _field(function, "property")
    return _text(name) if name.type.endswith("identifier") else ""


def _parameters(function: Node) -> list[Node]:
    if single := function.child_by_field_name("parameter"):
        return [single]
    listed = function.child_by_field_name("parameters")
    return _children(listed) if listed else []


def _declarations(scope: Node) -> Iterator[tuple[str, Node | None]]:
    if scope.type in _FUNCTIONS:
        for parameter in _parameters(scope):
            yield from (
                (name, None) for name in re.findall(r"[\w$]+", _text(_field(parameter, "pattern")))
            )
    for statement in _children(scope) if scope.type in ("program", "statement_block") else []:
        statement = _field(statement, "declaration")
        if statement.type == "function_declaration":
            yield _text(_field(statement, "name")), statement
        elif statement.type in ("lexical_declaration", "variable_declaration"):
            for each in _children(statement):
                if value := each.child_by_field_name("value"):
                    yield _text(_field(each, "name")), value
        elif statement.type == "import_statement" and (
            # A bundler turns an imported picture into its address.
            default := re.match(r"import\s+([\w$]+)\s+from", _text(statement))
        ):
            yield default[1], statement.child_by_field_name("source")


def _values_in_order(scope: Node) -> dict[str, list[Node]]:
    """What a block's own statements give each name, by a declaration or an assignment."""
    values: dict[str, list[Node]] = {}
    for statement in _children(scope) if scope.type in ("program", "statement_block") else []:
        for each in _children(statement):
            if each.type == "assignment_expression" and statement.type == "expression_statement":
                values.setdefault(_text(_field(each, "left")), []).append(_field(each, "right"))
            elif each.type == "augmented_assignment_expression":
                values.setdefault(_text(_field(each, "left")), []).append(each)
            elif each.type == "variable_declarator" and (
                value := each.child_by_field_name("value")
            ):
                values.setdefault(_text(_field(each, "name")), []).append(value)
    return values


def _always_runs(assignment: Node) -> bool:
    statement = assignment.parent
    if not statement or statement.type != "expression_statement":
        return False
    return statement.parent is not None and statement.parent.type == "program"


def _broken_literal(root: Node) -> Node | None:
    """A syntax error in the tour's own values, which would otherwise lose part of it unnoticed."""
    waiting = [(root, False)]
    while waiting:
        node, in_tour = waiting.pop()
        if node.type in ("object", "array", "ERROR", "arguments"):
            in_tour = in_tour or bool(
                re.search(r"(?i)(panorama|hotspots|nodeId)\W?\s*:", _text(node))
            )
        elif node.type == "statement_block":
            in_tour = False
        faulty = [child for child in node.children if child.has_error]
        if in_tour and not faulty:
            return node
        waiting += [(child, in_tour) for child in reversed(faulty)]
    return None


def _number(text: str) -> int | float | None:
    with suppress(ValueError):
        # A whole number may be a scene's name, and 1.0 is not the name 1.
        return int(text) if text.isdecimal() and len(text) < 16 else float(text)
    return None


def _as_text(value: object) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (str, int, float) else None


def _whole_text(text: str) -> str | None:
    """JavaScript writes a character beyond U+FFFF as two halves."""
    if len(text) > _LONGEST:
        return text[:100] if text.startswith("data:") else None
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _combine(sign: str, left: object, right: object, unary: bool = False) -> object:
    if sign in ("||", "??"):
        return right if left is None or (sign == "||" and left in ("", 0)) else left
    if sign == "!" and isinstance(right, int | float):
        return not right
    if sign == "+" and not unary and (isinstance(left, str) or isinstance(right, str)):
        texts = _as_text(left), _as_text(right)
        return None if None in texts else _whole_text("".join(map(str, texts)))
    if sign in _ARITHMETIC and isinstance(left, int | float) and isinstance(right, int | float):
        with suppress(ArithmeticError):
            return _ARITHMETIC[sign](float(left), right)
    return None
