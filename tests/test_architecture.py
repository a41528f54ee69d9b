"""Imports point down, and what programs rely on stays."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import siftwell
from tests.support import pinned

SOURCE = Path(siftwell.__file__).parent
ARCHITECTURE = Path(__file__).parents[1] / "docs" / "architecture.md"


def layers():
    """Each part's place in the table of docs/architecture.md, from the top."""
    rows = re.findall(r"^\| (\d+) \| `(\w+)", ARCHITECTURE.read_text(encoding="utf-8"), re.MULTILINE)
    return {part: int(level) for level, part in rows}


@cache
def imports():
    """For each module, the package's modules that it imports, be it only within a function or for a type."""
    names = {file: ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts) for file in SOURCE.rglob("*.py")}
    files = {name.removesuffix(".__init__"): file for file, name in names.items()}
    graph = {module: set() for module in files}
    for module, file in files.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                targets = (prefix + alias.name for alias in node.names)
                graph[module] |= {name if name in files else prefix[:-1] for name in targets} & files.keys()
    return graph


def test_every_part_has_its_layer():
    parts = {path.stem for path in SOURCE.iterdir() if not path.name.startswith("__") and path.name != "py.typed"}
    assert parts == layers().keys()


def test_imports_point_down():
    level = layers()
    for module, targets in imports().items():
        part = f"{module}.".split(".")[1]
        for other in {f"{target}.".split(".")[1] for target in targets} - {part} if part in level else ():
            assert level[other] > level[part], f"{module} imports {other}"


@pytest.mark.parametrize("start", ["import siftwell.fusion", "from siftwell.cli import app"])
def test_the_lab_and_the_help_load_no_model_and_no_http_client(start):
    heavy = "{'onnxruntime', 'tokenizers', 'httpx2', 'tantivy', 'pydantic', 'numpy'}"
    code = f"{start}; import sys; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_the_public_surface_is_the_one_that_is_promised():
    """Adding to it is free. Taking a word out of it breaks someone's program."""
    assert pinned.SURFACE.read_text(encoding="utf-8") == pinned.public_surface()


def test_no_modules_import_each_other_in_a_circle():
    order = list(TopologicalSorter(imports()).static_order())  # raises CycleError
    assert "siftwell.api.engine" in imports()["siftwell.api.asking"]
    assert order.index("siftwell.api.engine") < order.index("siftwell.api.asking")


def test_no_scripts_import_each_other_in_a_circle():
    scripts = (SOURCE / "web" / "static" / "js").glob("*.js")
    graph = {file.name: re.findall(r'(?:from |import[ (])"\./(.+?)"', file.read_text("utf-8")) for file in scripts}
    order = list(TopologicalSorter(graph).static_order())
    assert "reader.js" in graph["sources.js"]
    assert order.index("reader.js") < order.index("sources.js")
