"""The commands, flags and identifiers in a text, which a claim must copy exactly."""

from dataclasses import dataclass
from functools import cached_property

import regex

FLAG = regex.compile(r"(?<![^\s`'\"“‘(\[|/,])(?<![\w)][`'\"])--?[A-Za-z][\w-]*")  # not the end of "`json`-only"
IDENTIFIER = regex.compile(r"(?<![\w-])[A-Za-z_][A-Za-z\d]*(?:_[A-Za-z\d]+)+", regex.A)

_FENCED = regex.compile(r"\s*```[^\n`]*\n(.*?)\n?```\s*", regex.S)
_LITERAL = regex.compile(
    rf"`+(?P<code>[^`]{{1,300}})`+|(?P<code>https?://[^\s<>\"]*[\w/]|{FLAG.pattern}|{IDENTIFIER.pattern})", regex.A
)
_ATOM = regex.compile(r"[^\s=,;()\[\]{}<>|\"'`]+")
_PROMPT = regex.compile(r"^\s*(?:\$|>>>|\w*=[#>])\s+")
_COMMENT = regex.compile(r"(?:^|\s)(?:#|--|//)\s.*")


@dataclass(frozen=True)
class Literal:
    text: str
    start: int = 0

    @cached_property
    def atoms(self) -> list[str]:
        """Its words, flags and arguments."""
        return [atom.rstrip(":") for atom in _ATOM.findall(self.text) if regex.search(r"\w", atom)]

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(FLAG.findall(self.text))

    def stands_in(self, text: str) -> bool:
        return all(_atom_stands_in(atom, text) for atom in self.atoms)

    def is_quoted_in(self, text: str) -> bool:
        """Letter for letter, but for white space."""
        words = r"\s+".join(map(regex.escape, self.text.split()))
        return bool(regex.search(rf"(?<![\w-]){words}(?![\w^~-])", text))

    def fixed_parts(self) -> list["Literal"]:
        """What cannot be adapted to the asker's case, as a value or a file's name can: its first word and flags."""
        flags = (flag if flag.startswith("--") else flag[:2] for flag in sorted(self.flags))
        return [Literal(part) for part in dict.fromkeys([*self.atoms[:1] * (not self.text.startswith("-")), *flags])]


def literals_in(text: str) -> list[Literal]:
    found = (Literal(match["code"].strip(), match.start()) for match in _LITERAL.finditer(text))
    return [literal for literal in found if literal.atoms]


def code_lines(text: str) -> list[Literal] | None:
    """The commands of a fenced block, without prompts and comments. None for prose."""
    if not (fenced := _FENCED.fullmatch(text)):
        return None
    lines = (_COMMENT.sub("", _PROMPT.sub("", line)).strip() for line in fenced[1].replace("\\\n", " ").splitlines())
    return [literal for literal in map(Literal, lines) if literal.atoms]


def _atom_stands_in(atom: str, text: str) -> bool:
    if atom.startswith("-"):
        return bool(regex.search(rf"(?<![\w-]){regex.escape(atom)}(?![\w-])", text))
    # A manual lists a method as `join` under its class, and a claim writes `Thread.join`.
    if regex.fullmatch(r"[A-Za-z_]\w+(?:\.[A-Za-z_]\w+)+", atom):
        return all(_atom_stands_in(part, text) for part in atom.split("."))
    return bool(regex.search(rf"(?<![A-Za-z\d_]){regex.escape(atom)}(?![A-Za-z\d_^~])", text, regex.I))
