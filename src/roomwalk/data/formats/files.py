"""Reading text, JSON and YAML files. Every error names the file, and the line if there is one."""

import gzip
import io
import json
import re
import reprlib
import stat
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from roomwalk.data import limits
from roomwalk.data.limits import MOST_NESTING, MOST_YAML_CHARACTERS, MOST_YAML_VALUES
from roomwalk.errors import InputError, first_line

T = TypeVar("T")

_GZIP = b"\x1f\x8b"
_PIECE_BYTES = 1 << 20


def checked(path: Path | str, value: object, shape: TypeAdapter[T], expected: str) -> T:
    """`value` in the given shape, or an error that names the record and says what is `expected`."""
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ", ".join(_name(key, depth) for depth, key in enumerate(problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "model_type":  # Its own message names a private class.
            reason = "Input should be keys with values"
        if problem["type"] == "missing" and isinstance(problem["input"], dict):
            keys = {str(key).lower(): key for key in problem["input"]}
            for near in get_close_matches(str(problem["loc"][-1]).lower(), keys, 1, 0.82):
                reason += f" (it has {quoted([keys[near]])})"
        where = f"{path}, {place}" if place else str(path)
        raise InputError(f"{where}: {reason}. Expected {expected}.") from None


def quoted(keys: Collection[object], most: int = 8) -> str:
    """A file's keys or columns, for a message."""
    more = f" and {len(keys) - most} more" if len(keys) > most else ""
    return (", ".join(map(reprlib.repr, islice(keys, most))) or "no keys") + more


def _name(key: str | int, depth: int) -> str:
    if isinstance(key, int):
        return str(key) if depth else f"record {key + 1}"
    return key if key.isprintable() and len(key) < 100 else reprlib.repr(key)


def decode(content: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Lines end in a line feed."""
    # A guess at a Windows code page is often wrong in a short file, and changes the words.
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), errors).read()


def read_text(path: Path, errors: str = "strict") -> str:
    """The file may be gzipped. With errors="replace", a stray byte becomes U+FFFD."""
    advice = "Save it as UTF-8 text (in Excel, as CSV UTF-8)."
    try:
        text = decode(b"".join(_pieces(path)), errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not UTF-8 text. {advice}") from None
    if "\0" in text:
        raise InputError(f"{path}: is not a text file, or is damaged. {advice}")
    return text


def read_opening(path: Path) -> str:
    """The first megabyte, for a look before the cost of reading it all."""
    return decode(next(_pieces(path), b""), "replace")


def _pieces(path: Path) -> Iterator[bytes]:
    try:
        status = path.stat()
        if stat.S_ISCHR(status.st_mode):
            raise InputError(f"{path}: is a device. Give a file.")
        _check_size(path, status.st_size)
        with path.open("rb") as stored:
            source = gzip.GzipFile(fileobj=stored) if stored.peek(2)[:2] == _GZIP else stored
            size = 0
            while piece := source.read(_PIECE_BYTES):
                _check_size(path, size := size + len(piece))
                yield piece
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: is a gzip file that is cut short or damaged ({first_line(error)}). "
            "Get a whole copy."
        ) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"{path}: cannot be read ({reason}). Check the path.") from None


def _check_size(path: Path, size: int) -> None:
    if size > limits.MOST_FILE_BYTES:
        raise InputError(
            f"{path}: holds more than the limit of {limits.MOST_FILE_BYTES / 10**9:g} GB. "
            "Split it into several files."
        )


def refuse_stand_in(path: Path, text: str) -> None:
    """What a failed download or checkout leaves in place of the data."""
    start = _skip_gap(text, 0)
    if start == len(text):
        raise InputError(f"{path}: is empty. Save it again, or get a whole copy.")
    if text[start : start + 14].lower().startswith(("<!doctype html", "<html")):
        raise InputError(f"{path}: is a web page, not the data. Download the raw file.")
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{path}: is a Git LFS pointer, not the file itself. Run git lfs pull.")


_OnRepeat = Callable[[object, str], None]
# Files that were joined keep their byte-order marks.
_GAP = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(path: Path) -> object:
    return parse_json(path, read_text(path))


def parse_json(path: Path, text: str, on_repeat: _OnRepeat | None = None) -> object:
    values = json_values(path, text, on_repeat)
    _, first = next(values)
    for line, _ in values:
        raise InputError(f"{path}, line {line}: goes on after its JSON has ended. Remove the rest.")
    return first


def json_values(
    path: Path, text: str, on_repeat: _OnRepeat | None = None
) -> Iterator[tuple[int, object]]:
    """Each of the values that follow one another, with the line where it starts. At least one.

    `on_repeat` is told of each object and key with two values, which slows the reading.
    """

    def as_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
        entries = dict(pairs)
        for key, value in pairs if len(entries) < len(pairs) else ():
            if on_repeat and value is not entries[key] and value != entries[key]:
                on_repeat(entries, key)
        return entries

    # Not strict, to allow a tab or a line break typed inside a string.
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=as_object if on_repeat else None)
    refuse_stand_in(path, text)
    line, counted, start = 1, 0, _skip_gap(text, 0)
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path}, line {line}"
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(_describe(path, error)) from None
        except RecursionError:
            raise _too_deep(where) from None
        except ValueError:
            raise InputError(f"{where}: has a number with thousands of digits. Mend it.") from None
        if _SURROGATE.search(text, start, end):
            _refuse_half_characters(where, value)
        yield line, value
        start = _skip_gap(text, end)


def refuse_repeated_keys(path: Path) -> _OnRepeat:
    """An `on_repeat` for files that people type, where only the last value would be read."""

    def refuse(_: object, key: str) -> None:
        raise InputError(f"{path}: has the key {quoted([key])} twice in one record. Keep one.")

    return refuse


def _too_deep(where: str) -> InputError:
    return InputError(f"{where}: nests deeper than the limit of {MOST_NESTING} levels. Flatten it.")


def _skip_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _refuse_half_characters(where: str, value: object) -> None:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise InputError(f"{where}: has {half}, which is half a character. Remove it.") from None


def _describe(path: Path, error: json.JSONDecodeError) -> str:
    where = f"{path}, line {error.lineno}, column {error.colno}"
    rest = error.doc[error.pos : error.pos + 20]
    if not rest.strip():
        return f"{where}: ends in the middle of its JSON, so it is cut short. Get a whole copy."
    return (
        f"{where}: is not valid JSON ({error.msg.removesuffix(' at')} at {rest!r}). "
        "JSON takes no comments, no comma before ] or }, and only straight double quotes. "
        "If the file is cut short, get a whole copy."
    )


_TAG = "tag:yaml.org,2002:"
_CORE_TAGS = {
    _TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge")
}
# YAML would read 010 as 8, 12_0 as 120, 1.000 as 1, y as true and 2024-01-02 as a date.
_PLAIN_VALUE = re.compile(
    r"(?![1-9]\d{0,2}\.000$)[-+]?(0|[1-9]\d*|\d*\.\d*(e[-+]\d+)?|\.inf|\.nan)"
    r"|true|false|yes|no|on|off|null|~|<<|",
    re.IGNORECASE,
)


def read_yaml(path: Path, *, as_text: bool = False) -> object:
    """JSON is taken too. With `as_text`, rooms called `no` or `10` keep their names."""
    text = read_text(path)
    if text.strip():
        refuse_stand_in(path, text)
    if path.suffix.lower() == ".json" and "\t" in text:  # YAML forbids tabs.
        return parse_json(path, text, refuse_repeated_keys(path))
    return parse_yaml(path, text, as_text=as_text)


def yaml_text(value: object) -> str:
    """YAML that `read_yaml` reads back as the same value. Keys keep their order."""
    from ruamel.yaml import YAML
    from ruamel.yaml.representer import SafeRepresenter

    class Representer(SafeRepresenter):
        def ignore_aliases(self, data: object) -> bool:
            return True

        def represent_text(self, text: str) -> object:
            needs_quotes = _PLAIN_VALUE.fullmatch(text) or not text.isprintable()
            return self.represent_scalar(_TAG + "str", text, '"' if needs_quotes else None)

        def represent_number(self, number: float) -> object:
            # YAML 1.1 takes 1e-05 for text, and needs 1.0e-05.
            node = self.represent_float(number)
            node.value = re.sub(r"^(-?\d+)e", r"\1.0e", node.value)
            return node

    Representer.add_representer(str, Representer.represent_text)
    Representer.add_representer(float, Representer.represent_number)
    yaml, written = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer, yaml.default_flow_style, yaml.width = Representer, False, 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(value, written)
    return written.getvalue()


def _with_plain_spaces(text: str) -> str:
    """Web pages and word processors put no-break spaces where YAML needs plain ones."""
    return re.sub(r"(?m)(?:^|(?<=[:-]))[ \xa0]+", lambda found: " " * len(found[0]), text)


def parse_yaml(path: Path, text: str, *, as_text: bool = False) -> object:
    from ruamel.yaml import YAML
    from ruamel.yaml.composer import MaxDepthExceededError
    from ruamel.yaml.error import YAMLError

    if len(text) > MOST_YAML_CHARACTERS:
        raise InputError(
            f"{path}: is over the limit of {MOST_YAML_CHARACTERS:,} characters. Check the path."
        )
    yaml = YAML(typ="safe", pure=True)
    yaml.version, yaml.max_depth = (1, 1), MOST_NESTING + 1
    try:
        if (root := yaml.compose(_with_plain_spaces(text))) is None:
            return None
        _check_nodes(path, root, as_text)
        return yaml.constructor.construct_document(root)
    except (YAMLError, ValueError, LookupError, OverflowError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        if isinstance(error, MaxDepthExceededError):
            raise _too_deep(where) from None
        reason = " ".join(str(getattr(error, "problem", error)).split())[:200]
        fix = "Mend that line, and indent with spaces, not tabs."
        raise InputError(f"{where}: is not valid YAML ({reason}). {fix}") from None


def _check_nodes(path: Path, root: Any, as_text: bool) -> None:
    """Limits what aliases stand for, and marks as text each value that is not plainly another."""
    waiting, count = [(root, 0)], 1
    while waiting:
        node, depth = waiting.pop()
        where = f"{path}, line {node.start_mark.line + 1}"
        if depth > MOST_NESTING:
            raise _too_deep(where)
        if node.id == "scalar" and node.tag.startswith(_TAG):
            if re.search("[\0\ud800-\udfff]", node.value):
                raise InputError(f"{where}: has an escape that is no character. Remove it.")
            if node.value != "<<" and (as_text or not _PLAIN_VALUE.fullmatch(node.value)):
                node.tag = _TAG + "str"
            continue
        if node.tag not in _CORE_TAGS:
            raise InputError(f"{where}: has the tag {node.tag!r}. Write the plain value.")
        children = node.value
        if node.id == "sequence" and not as_text:
            _refuse_decimal_commas(where, children)
        if node.id == "mapping":
            _refuse_repeats(path, [key for key, _ in children if key.id == "scalar"])
            children = [child for pair in children for child in pair]
        if (count := count + len(children)) > MOST_YAML_VALUES:
            raise InputError(
                f"{path}: has more than the limit of {MOST_YAML_VALUES:,} values, counting what "
                "its aliases stand for. Shorten it."
            )
        waiting += [(child, depth + 1) for child in children]


def _refuse_decimal_commas(where: str, items: list[Any]) -> None:
    """In brackets YAML splits 0,5 in two. That is plain only if no comma has a space after it."""
    pairs = list(pairwise(items))
    tight = [(a, b) for a, b in pairs if b.start_mark.index - a.end_mark.index == 1]
    for first, second in tight if len(tight) < len(pairs) else ():
        if re.fullmatch(r"-?\d+,\d+", text := f"{first.value},{second.value}"):
            raise InputError(
                f"{where}: {text} is ambiguous, since it could be one number or two. "
                f"Write {text.replace(',', '.')} for one, or {text.replace(',', ', ')} for two."
            )


def _refuse_repeats(path: Path, keys: list[Any]) -> None:
    """ruamel.yaml's own check misses keys that differ only in spacing or in an accent's form."""
    seen = set()
    for key in keys:
        if (name := unicodedata.normalize("NFC", " ".join(key.value.split()))) in seen:
            raise InputError(f"{path}, line {key.start_mark.line + 1}: repeats {name!r}. Keep one.")
        seen.add(name)
