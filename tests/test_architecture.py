"""Imports point down, and what programs rely on stays."""

import ast
import re
import subprocess
import sys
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


def imports():
    for file in SOURCE.rglob("*.py"):
        part = file.relative_to(SOURCE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for package, target, *_ in (f"{prefix}{alias.name}.".split(".") for alias in node.names):
                    if package == "siftwell" and target != part and not part.startswith("__"):
                        yield file.relative_to(SOURCE), part, target


def test_every_part_has_its_layer():
    parts = {path.stem for path in SOURCE.iterdir() if not path.name.startswith("__") and path.name != "py.typed"}
    assert parts == layers().keys()


def test_imports_point_down():
    level = layers()
    assert [f"{file} imports {target}" for file, part, target in imports() if level[target] <= level[part]] == []


@pytest.mark.parametrize("start", ["import siftwell.fusion", "from siftwell.cli import app"])
def test_the_lab_and_the_help_load_no_model_and_no_http_client(start):
    heavy = "{'onnxruntime', 'tokenizers', 'httpx2', 'tantivy', 'pydantic', 'numpy'}"
    code = f"{start}; import sys; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_the_public_surface_is_the_one_that_is_promised():
    """Adding to it is free. Taking a word out of it breaks someone's program."""
    assert pinned.SURFACE.read_text(encoding="utf-8") == pinned.public_surface()


def test_the_modules_of_the_api_import_each_other_without_a_circle():
    graph = {
        ".".join(("siftwell", *file.relative_to(SOURCE).with_suffix("").parts)): re.findall(
            r"from (siftwell\.api\.[\w.]+) import", file.read_text(encoding="utf-8")
        )
        for file in (SOURCE / "api").glob("*.py")
    }
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index("siftwell.api.engine") < order.index("siftwell.api.asking")
