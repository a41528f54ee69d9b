"""The opening of a table's report: which documents, how many, and how many could not be judged."""

from collections.abc import Sequence
from pathlib import PurePath

from siftwell.piles.intent import Intent
from siftwell.piles.reading import NO
from siftwell.records.report import Statement, TableRow
from siftwell.report.wording import counted, some_of

_NAMED = 20


def summed_up(
    intent: Intent, rows: Sequence[TableRow], names: Sequence[str], unreadable: Sequence[str], by_model: bool
) -> tuple[Statement, ...]:
    """Of the first column. `names` are the rows' documents', and the `unreadable` files have no row."""
    groups: dict[str, list[int]] = {"found": [], "denied": [], "not_stated": [], "unsure": [], "unread": []}
    for at, row in enumerate(rows):
        cell = row.cells[0]
        is_denied = cell.status == "found" and intent.picks and by_model and cell.text.partition(":")[0] == NO
        groups["denied" if is_denied else cell.status].append(at)
    of_all = f"of {counted(len(rows) + len(unreadable), 'document')}"
    unread = [*(names[at] for at in groups["unread"]), *(PurePath(path).name for path in unreadable)]

    def statement(
        opening: str, places: Sequence[int], *, with_values: bool = False, with_names: bool = True
    ) -> Statement:
        listed = [f"{names[at]} ({rows[at].cells[0].text})" if with_values else names[at] for at in places]
        text = f"{opening}: {some_of(listed, _NAMED)}." if listed and with_names else f"{opening}."
        cited = (citation for at in places[:_NAMED] if with_names for citation in rows[at].cells[0].citations[:1])
        return Statement(text, tuple(cited))

    found, silent = groups["found"], groups["not_stated"]
    subject, where = f"“{intent.asked.rstrip('?')}”", f"in {len(silent):,} {of_all}"
    by_words = f"The words of {subject} are not {where}, though other words might say it"
    on_silence = statement(f"Nothing is said of {subject} {where}" if by_model else by_words, silent)
    if not intent.asked:
        statements = [statement(f"Of whatever kind, there are {of_all.removeprefix('of ')}", found)]
    elif intent.lacking and not by_model:
        statements = [on_silence]
    elif intent.picks:
        # A model's test of "no such clause" is passed by silence.
        passing = sorted([*found, *silent]) if intent.lacking else found
        holds = "It could be confirmed" if groups["unsure"] or unread or not by_model else "It holds"
        statements = [statement(f"{holds} for {len(passing):,} {of_all}", passing)]
        statements += [on_silence] * bool(silent and not intent.lacking)
    else:
        are_short = all(len(rows[at].cells[0].text) <= 40 for at in found)
        statements = [statement(f"An answer was found in {len(found):,} {of_all}", found, with_values=are_short)]
        statements += [on_silence] * bool(silent)
        listed = "The values are only listed, and not added up or ranked; the table exports to a spreadsheet."
        statements += [Statement(listed, ())] * intent.in_all
    if unsure := groups["unsure"]:
        opening = f"{len(unsure):,} could not be judged; the table has the nearest passage of each"
        statements.append(statement(opening, unsure, with_names=False))
    if unread:
        text = f"{len(unread):,} could not be read, or were not reached: {some_of(unread, _NAMED)}."
        statements.append(Statement(text, ()))
    return tuple(statements)
