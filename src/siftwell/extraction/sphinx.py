"""Stand-ins for the roles and directives that Sphinx and its extensions add, which keep their text.

docutils has one registry for the whole process, so these stay registered. The product parses in its own
worker processes, where nothing else uses docutils.
"""

import re
from typing import Any

from docutils import nodes, utils
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en

_DIRECTIVE = re.compile(r"\.\. +([\w:+.-]{1,60}?) ?::(?:\s|$)")
_ROLE = re.compile(r":([A-Za-z][\w:+.-]{0,60}):`")
_OPTION = re.compile(r":[\w-]+:(\s|$)")

_SILENT = {
    *"""toctree index highlight currentmodule module moduleauthor sectionauthor codeauthor tabularcolumns program
    literalinclude include raw testsetup testcleanup autosummary default-domain default-role role meta contents
    graphviz""".split()  # noqa: SIM905
}
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "productionlist", "ipython"}
_DEFINING = {
    *"""function method class data attribute exception decorator classmethod staticmethod property describe object
    option cmdoption envvar opcode member type var macro struct enum confval setting coroutinefunction coroutinemethod
    abstractmethod decoratormethod pdbcommand""".split()  # noqa: SIM905
}
_VERSION_NOTES = {
    "versionadded": "New in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
    "deprecated-removed": "Deprecated since version",
    "versionremoved": "Removed in version",
}
_REPLACED = _SILENT | _CODE | _DEFINING


def make_known(text: str) -> None:
    for name in {name.lower() for name in _DIRECTIVE.findall(text)}:
        if name in _REPLACED or name not in en.directives:
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in _ROLE.findall(text)}:
        if name in ("pep", "rfc") or name not in en.roles:
            roles.register_local_role(name, _any_role)  # type: ignore[arg-type]


def _any_role(name: str, source: str, text: str, *_: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    """The words that Sphinx would show: `label <target>` as its label, `~a.b.c` as `c`."""
    text = utils.unescape(text).removeprefix("!")
    if text.endswith(">") and (label := text.rpartition("<")[0].strip()):
        text = label
    elif text.startswith("~") and not name.endswith(("file", "samp")):
        text = text[1:].rpartition(".")[2]
    elif name in ("pep", "rfc"):
        text = f"{name.upper()} {text}"
    if name.rpartition(":")[2] in ("func", "meth") and not text.endswith(")"):
        text += "()"
    return [nodes.Text(text)], []


class _AnyDirective(Directive):
    """It declares no arguments or options, so docutils hands over all of its lines as content."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower().rpartition(":")[2]
        if name in _SILENT:
            return []
        lines = list(self.content)
        has_argument = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        opening = next((at for at, line in enumerate(lines) if not line.strip()), len(lines))
        if not has_argument and not (lines and _OPTION.match(lines[0])):
            opening = 0
        options = next((at for at in range(opening) if _OPTION.match(lines[at].lstrip())), opening)
        head = [line.strip() for line in lines[:options]]
        if name in _CODE:
            return [nodes.literal_block("", "\n".join(lines[0 if name == "productionlist" else opening :]))]
        body = nodes.container()
        if head and name not in _DEFINING and name not in ("only", "ifconfig"):
            if name == "availability":
                head.insert(0, "Availability:")
            elif name in _VERSION_NOTES:
                head[0] = f"{_VERSION_NOTES[name]} {head[0]}{':' if lines[options:] or head[1:] else '.'}"
            words, _ = self.state.inline_text(" ".join(head), self.lineno)
            body += nodes.paragraph("", "", *words)
        self.state.nested_parse(self.content[opening:], self.content_offset + opening, body)
        if head and name in _DEFINING:
            signatures = "\n".join(head).replace("\\\n", "").splitlines()
            return [nodes.definition_list_item("", *(nodes.term("", each) for each in signatures), body)]
        return [body]
