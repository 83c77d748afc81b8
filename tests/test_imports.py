"""No files of the package import each other in a circle, not even lazily or for typing."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import roomwalk


def imports_by_module(package):
    files = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in package.rglob("*.py")
    }
    graph = {}
    for module, file in files.items():
        named = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                for alias in node.names:
                    submodule = f"{node.module}.{alias.name}"
                    named.add(submodule if submodule in files else node.module)
        graph[module] = (named & files.keys()) - {module}
    return graph


def circle_in(package):
    try:
        TopologicalSorter(imports_by_module(package)).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_no_files_import_each_other():
    assert circle_in(Path(roomwalk.__file__).parent) is None


@pytest.mark.parametrize("line", ["import p.a", "from p import a", "def f():\n from p.a import x"])
def test_the_check_finds_a_circle(tmp_path, line):
    (package := tmp_path / "p").mkdir()
    (package / "a.py").write_text("from p.b import y")
    (package / "b.py").write_text(line)
    assert set(circle_in(package)) == {"p.a", "p.b"}
