"""What a program can check of a sentence: that its figures, commands and flags are given, and its sums come out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, permutations

import regex

from siftwell.checking.arithmetic import calculate, format_number, operands
from siftwell.checking.figures import figures_of, frame_of, with_whole_dates
from siftwell.checking.literals import FLAG, code_lines, literals_in
from siftwell.checking.values import Value, values_in
from siftwell.errors import InputError
from siftwell.records.documents import Passage

# Numbers that need no source: those of percentages, the calendar and the prefixes of units.
_COMMON = frozenset(
    map(Decimal, (0, 1, 2, 7, 8, 10, 12, 24, 52, 60, 100, 365, 3600, 86400, 10**3, 10**6, 10**9, 2**10, 2**20, 2**30))
)
_MOST_OPERANDS = 8  # among more, some sum or product would give any small number by chance
_TERM = r"[(\p{Sc}]*\d[\d,.]*%?(?: ?(?!x\b)\p{L}+){0,2}\)*"
_EQUATION = regex.compile(rf"(?<![\w.])({_TERM}(?: ?[-+−*×x/÷^] ?{_TERM}){{1,20}}) ?[=≈] ?\p{{Sc}}?(?=-?\d)")
_UNIT = regex.compile(r"(?<=[\d%]) ?(?!x\b)\p{L}+(?: (?!x\b)\p{L}+)?")
_NO_FIGURE = regex.compile(r"`[^`]*`|https?://\S+|^\s*\d\d?[.)] |\b\d+-\p{Lu}\b")  # code, an item's number, a 10-K


@dataclass(frozen=True)
class Figures:
    absent: tuple[str, ...] = ()  # neither given nor calculated, as the sentence writes them
    wrong_sums: tuple[str, ...] = ()  # such as "3 × 90 is 270, not 280 euros"
    workings: tuple[str, ...] = ()  # the arithmetic that gives the others, such as "3 * 45 = 135"


def absent_commands(sentence: str, passages: Sequence[Passage], given: Sequence[str] = ()) -> list[str]:
    """The programs, flags, identifiers and addresses that stand nowhere. Arguments may be adapted to the asker's case.

    `sentence` is prose or a fenced block. `given` is the question, and what else may be taken as true.
    """
    texts = [*given, *(f"{frame_of(passage)}\n{passage.text}" for passage in passages)]
    literals = code_lines(sentence) or literals_in(sentence)
    given_flags = {flag for text in texts for flag in FLAG.findall(text)}  # of -cf, `fixed_parts` keeps only -c
    texts += [flag[:2] for literal in literals for flag in literal.flags & given_flags if flag[1] != "-"]
    parts = dict.fromkeys(part for literal in literals for part in literal.fixed_parts())
    return [part.text for part in parts if not any(map(part.stands_in, texts))]


def check_figures(
    sentence: str,
    passages: Sequence[Passage],
    given: Sequence[str] = (),
    calculations: Sequence[str] = (),
    language: str = "en",
) -> Figures:
    """Each figure must stand in the passages or in `given`, rounded or in another scale, or else be calculated.

    It may be so by an equation in the sentence, by one of `calculations` on given numbers, or by one plain step.
    """
    if code_lines(sentence) is not None:
        return Figures()
    text = _NO_FIGURE.sub(lambda found: " " * len(found[0]), sentence)
    stated = values_in(text, language)
    asked = [value for premise in given for value in values_in(premise, language)]
    cited = [value for passage in passages for value in figures_of(passage, language)]
    known = with_whole_dates([*asked, *cited])
    equations = {_UNIT.sub("", found[1]): found.end() for found in _EQUATION.finditer(text)}
    wrong_sums = []
    for expression, end in equations.items():
        result, outcome = _result(expression), next((value for value in stated if value.end > end), None)
        # With units, the two sides may differ by a conversion that is not written.
        is_converted = len({value.size for value in stated if value.size}) > 1
        if result is not None and outcome and not _rounds_to(result, outcome) and not is_converted:
            wrong_sums.append(f"{expression} is {format_number(result)}, not {text[outcome.start : outcome.end]}")
    results = _grounded_results([*calculations, *equations], known)
    new = [value for value in stated if not _is_a_count(value, text) and not any(map(value.follows_from, known))]
    constants = {number for expression in equations for number in operands(expression)} & _COMMON
    workings, absent = [], []
    for value in new:
        near = [*(other for other in stated if other not in new), *asked]
        alike = [other for other in cited if other.size and other.version and other.unit == value.unit]
        tried = chain(results.items(), _single_steps(value, near, alike))
        if step := next((step for step in tried if _rounds_to(step[1], value)), None):
            workings.append(f"{step[0]} = {format_number(step[1])}")
        elif value.amount not in constants:
            absent.append(text[value.start : value.end])
    return Figures(tuple(absent), tuple(wrong_sums), tuple(dict.fromkeys(workings)))


def _is_a_count(value: Value, text: str) -> bool:
    """The writer may have counted "three ways" that the source only lists."""
    return value.weak or (not value.size and text[value.start : value.end].isalpha())


def _grounded_results(expressions: Sequence[str], known: Sequence[Value]) -> dict[str, Decimal]:
    """The values of those that start from given numbers and dates, or from the results before them."""
    amounts = {amount for value in known for amount in _amounts(value)}
    results: dict[str, Decimal] = {}
    for expression in expressions:
        numbers = set(operands(expression))
        sourced = {n for n in numbers if n in amounts or any(_agrees(result, n) for result in results.values())}
        days = {value.date for value in values_in(expression) if value.date and all(value.date)}
        is_grounded = (sourced or days) and days <= {value.date for value in known} and numbers - sourced <= _COMMON
        if is_grounded and (result := _result(expression)) is not None:
            results[expression] = result
    return results


def _result(expression: str) -> Decimal | None:
    try:
        return calculate(expression)
    except InputError:
        return None


def _amounts(value: Value) -> list[Decimal]:
    """A calculation may write 4.5 million as 4.5, and 15% as 0.15."""
    if value.amount is None:
        return [Decimal(part) for part in value.date or () if part]
    return [abs(value.amount).scaleb(-power) for power in (0, 2, 3, 6, 9)] + [value.in_base_units]


def _agrees(result: Decimal, written: Decimal) -> bool:
    """To the last digit that is written, and within a twentieth."""
    step = Decimal(1).scaleb(min(0, int(written.as_tuple().exponent)))
    return abs(abs(result) - abs(written)) <= min(step / 2, abs(result) / 20)


def _rounds_to(result: Decimal, value: Value) -> bool:
    if value.amount is None:
        return False
    amount = abs(value.amount)
    scales = [Decimal(1), *([Decimal(100)] if value.unit == "share" else []), *([1 / value.size] if value.size else [])]
    if value.version is None and amount >= 10**5:  # it has a scale word, which the calculation may have left out
        scales += [Decimal(10**3), Decimal(10**6), Decimal(10**9)]
    margin = min(value.step / (1 if value.bound in ("over", "under") else 2), amount / 10)
    is_loose = value.bound != "exact" or value.version is None
    return any(
        _agrees(result * scale, amount) or (is_loose and abs(abs(result * scale) - amount) <= margin)
        for scale in scales
    )


def _single_steps(wanted: Value, near: Sequence[Value], alike: Sequence[Value]) -> Iterator[tuple[str, Decimal]]:
    """The sums, differences, products, quotients and changes of two values whose units allow for the wanted one."""
    usable = {
        f"{format_number(value.amount)}{'%' * (value.unit == 'share')}": value.unit if value.size else ""
        for value in (*near, *alike)
        if value.amount and not value.weak and (wanted.unit == "time" or not value.date)
    }
    unit = wanted.unit if wanted.size else ""
    for (left, left_unit), (right, right_unit) in permutations(list(usable.items())[:_MOST_OPERANDS], 2):
        same = left_unit == right_unit
        signs = "+-" * (same and unit in (left_unit, "time" * (not left_unit))) + "*" * (unit == right_unit)
        signs += "/" * (unit == left_unit or (same and unit in ("", "share")))
        steps = [f"{left} {sign} {right}" for sign in signs]
        for expression in steps + [f"({left} - {right}) / {right}"] * (same and unit == "share" != left_unit):
            if result := _result(expression):
                yield expression, result
