"""What is read from a package before anydoc converts it."""

from dataclasses import dataclass, field

from siftwell.extraction.draft import Piece
from siftwell.extraction.office.marks import INSERT


@dataclass(slots=True)
class Findings:
    notes: list[str] = field(default_factory=list)
    sheets: dict[str, list[Piece]] = field(default_factory=dict)  # the visible ones, with their text boxes and comments
    inserts: list[list[Piece]] = field(default_factory=list)

    def mark_for(self, pieces: list[Piece]) -> str:
        """The text of a paragraph that these pieces will replace."""
        self.inserts.append(pieces)
        return f"{INSERT}{len(self.inserts) - 1}"

    def note_hidden(self, what: str, names: list[str]) -> None:
        if names:
            self.notes.append(f"hidden {what} are left out ({', '.join(names[:10])}{', ...' if names[10:] else ''})")
