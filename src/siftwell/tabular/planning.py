"""From a question's terms to a query, if each of them has a part in it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from siftwell.tabular.conditions import MONEY, Condition, Unclear, amounts, dated, only, sums_of_money, take_conditions
from siftwell.tabular.database import Table
from siftwell.tabular.schema import Column, identifier
from siftwell.tabular.terms import Role, Term, operations_in, stem, stems

MOST_TIED = 10
_UPWARDS: tuple[Role, ...] = ("most", "highest", "latest", "dearest", "top")
_EXTREMES: tuple[Role, ...] = (*_UPWARDS, "least", "lowest", "earliest", "cheapest", "bottom")
_ADDS_UP = re.compile(r"(?i)amount|total|revenue|sales|spend|profit|units|quantity|qty|hours")
_QUANTITY = re.compile(r"(?i)\b(?:qty|quantity|units|stock|\w*count|number of|on hand|pieces|pcs|fte)\b")
_PERSON = re.compile(
    r"(?i)(?:full )?name|(?:sales ?)?(?:person|employee|customer|client|owner|author|player|student|member|rep)( name)?"
)
_FLOW = re.compile(r"(?i)spen[dt]|earn")
_UNITS = re.compile(r"(?i)currency|ccy|units?|uom")


@dataclass(frozen=True)
class Plan:
    """A `figure` is one value. `groups` are each a label and a figure, and `winners` the best of them."""

    shape: Literal["figure", "winners", "groups", "rows"]
    sql: str
    what: str  # in plain words, as "the total of Amount"
    conditions: tuple[Condition, ...]
    measure: Column | None = None  # which the figures are in
    is_sure: bool = True
    other_reading: str | None = None  # a query that must name the same winners
    guards: tuple[tuple[str, str], ...] = ()  # queries that must give 0, each with what is unclear otherwise

    @property
    def where(self) -> str:
        return " and ".join(condition.words for condition in self.conditions)


@dataclass(frozen=True)
class _Part:
    """Of a select list."""

    sql: str
    heading: str
    words: str = ""
    column: Column | None = None

    @property
    def is_aggregate(self) -> bool:
        return self.sql.startswith(("count(", "sum(", "round("))

    @property
    def selected(self) -> str:
        return self.sql if self.sql == identifier(self.heading) else f"{self.sql} AS {identifier(self.heading)}"


_ROWS = _Part("count(*)", "Rows", "number of rows")


def plan_of(terms: list[Term], table: Table) -> Plan:
    """Raises `Unclear`."""
    if unknown := [term.text for term in terms if term.role == "unknown"]:
        raise Unclear(f"No column or value accounts for {', '.join(f'“{word}”' for word in unknown[:6])}.")
    partial = [term for term in terms if term.is_partial]
    if len(partial) > 2 or sum(term.role == "column" for term in partial) > 1:
        raise Unclear("Several of its words are only parts of names.")
    meant = [_people(term, table) if term.role == "people" else term for term in terms if term.role != "filler"]
    planner = _Planner(_with_operations(meant, table), table)
    plan = planner.plan()
    if left := [term for term in planner.terms if not planner.is_subject(term)]:
        raise Unclear(f"It is not clear what “{left[0].text}” is to do in the query.")
    guards = (*planner.guards, *planner.guard_of_signs(plan, terms))
    is_sure = not (partial or planner.has_guessed or any(term.near for term in terms))
    return replace(plan, is_sure=is_sure, guards=guards)


def _people(term: Term, table: Table) -> Term:
    """The column of their names."""
    columns = enumerate(table.schema.columns)
    named = [at for at, column in columns if column.kind == "text" and _PERSON.fullmatch(column.name)]
    return Term("column", term.text, only(named, table.schema, term.text))


def _with_operations(terms: list[Term], table: Table) -> list[Term]:
    """A column called Total or Count is an operation where another column follows, or nothing else is asked."""
    asked = {term.role for term in terms}.intersection(("count", "sum", "mean", *_EXTREMES))
    for at, term in enumerate(terms):
        named = operations_in(term.text).intersection(("count", "sum", "mean")) if term.role == "column" else set()
        if named and " " not in term.text:
            is_led = at + 1 < len(terms) and terms[at + 1].column in amounts(table.schema)
            if is_led or (not asked and named == {"sum"}):
                return [*terms[:at], Term(named.pop(), term.text), *terms[at + is_led :]]
    return terms


class _Planner:
    """Each step takes its terms out of the list."""

    def __init__(self, terms: list[Term], table: Table) -> None:
        self.terms, self._table, self._schema = terms, table, table.schema
        self._has_subject = any(self.is_subject(term) for term in terms)
        self.has_guessed = False  # it took the likelier of two readings
        self.guards: list[tuple[str, str]] = []
        subjects = [table.schema.columns[term.column] for term in terms if term.column >= 0 and self.is_subject(term)]
        self._repeated = [c.name for c in subjects if c.distinct < 0.9 * (table.schema.rows - c.empty)]
        self._conditions = take_conditions(terms, table.schema)
        if any(condition.column in amounts(table.schema) for condition in self._conditions):
            self._need_one_row_each()

    def _need_one_row_each(self) -> None:
        """In a sheet of invoice lines, the mean of the rows is not that of the invoices."""
        if self._repeated:
            raise Unclear(f"One {self._repeated[0]} has several rows, so it could mean the rows or their totals.")

    def guard_of_signs(self, plan: Plan, terms: list[Term]) -> list[tuple[str, str]]:
        """What was spent is not the net of a bank statement, nor is the most spent its highest figure."""
        flow = next((term.text for term in terms if term.role == "money" and _FLOW.match(term.text)), None)
        if not (flow and plan.measure and plan.measure.samples[0].startswith("-")):
            return []
        name, is_ranked = identifier(plan.measure.name), any(term.role in _EXTREMES for term in terms)
        cause = f"“{flow}” could mean {plan.measure.name} under 0, over 0, or all of it. Say which."
        return [(f"SELECT min({name}) < 0{f' AND max({name}) > 0' * (not is_ranked)} {self._from()}", cause)]

    def _guard_groups(self, label: _Part) -> None:
        """Customers with no open order are not those with an order that is not open."""
        for condition in self._conditions:
            if condition.of_a_group and self._schema.columns[condition.column] is not label.column:
                others = " AND ".join(other.sql for other in self._conditions if other is not condition) or "1"
                groups = f"SELECT {label.sql} FROM {identifier(self._table.name)} WHERE {others} GROUP BY 1"
                failing = self._from(f"{label.sql} NOT IN ({groups} HAVING {condition.of_a_group})")
                cause = f"“{condition.words}” could be meant of one row, or of all the rows of a {label.heading}."
                self.guards.append((f"SELECT count(*) {failing}", cause))

    def is_subject(self, term: Term) -> bool:
        """Whether it only says what a row is."""
        if term.role != "column":
            return term.role in ("subject", "rows")
        column = self._schema.columns[term.column]
        is_named = set(stems(term.text)) <= set(stems(self._table.name))
        return (column.kind == "text" or column.is_label) and (is_named or self._is_key(column))

    def plan(self) -> Plan:
        asking = self._take("which", "who", "when", "list", at=0)
        if extremes := [at for at, term in enumerate(self.terms) if term.role in _EXTREMES]:
            return self._extreme(extremes[0], asking)
        if self._take("share"):
            return self._share()
        group = self._group()
        if not self._has("count", "sum", "mean") and not group:
            return self._list(asking)
        figure = self._figure()
        if asking and asking.role not in ("which", "list"):
            raise Unclear
        if group and group.column and self._is_key(group.column) and figure.sql.startswith("round(avg"):
            group = None  # the mean amount per order
        group = group or self._units(figure)
        if not group:
            return self._plan("figure", f"SELECT {figure.selected} {self._from()}", f"the {figure.words}", figure)
        order = "2 DESC, 1" if group.column and group.column.kind == "text" else "1"
        sql = f"SELECT {group.selected}, {figure.selected} {self._from()} GROUP BY 1 ORDER BY {order}"
        return self._plan("groups", sql, f"the {figure.words} for each {group.heading}", figure)

    def _plan(self, shape: Literal["figure", "winners", "groups", "rows"], sql: str, what: str, figure: _Part) -> Plan:
        return Plan(shape, sql, what, tuple(self._conditions), figure.column)

    def _from(self, *more: str) -> str:
        where = " AND ".join([*(condition.sql for condition in self._conditions), *more])
        return f"FROM {identifier(self._table.name)}" + f" WHERE {where}" * bool(where)

    def _take(self, *roles: Role, at: int | None = None) -> Term | None:
        place = self._place(*roles) if at is None else at
        return self.terms.pop(place) if place < len(self.terms) and self.terms[place].role in roles else None

    def _place(self, *roles: Role) -> int:
        return next((at for at, term in enumerate(self.terms) if term.role in roles), len(self.terms))

    def _has(self, *roles: Role) -> bool:
        return self._place(*roles) < len(self.terms)

    def _is_key(self, column: Column) -> bool:
        return column.distinct == self._schema.rows and (column.kind == "text" or column.is_label)

    def _part(self, at: int) -> _Part:
        column = self._schema.columns[at]
        return _Part(identifier(column.twin or column.name), column.name, column.name, column)

    def _label(self, at: int) -> _Part | None:
        """The column, month or year that is named at this place."""
        if at < len(self.terms) and self.terms[at].column in amounts(self._schema):
            return None
        term = self._take("column", "month", "year", at=at)
        if not term or term.role == "column":
            return self._part(term.column) if term else None
        column = self._schema.columns[only(dated(self._schema), self._schema, term.text)]
        if column.stray or (column.kind != "date" and term.role == "month"):
            raise Unclear(column.warning)
        return _Part(f"substr({identifier(column.name)}, 1, {7 if term.role == 'month' else 4})", term.role.title())

    def _group(self) -> _Part | None:
        at = self._place("per")
        if not self._take("per"):
            return None
        self._take("per", at=at)  # as in "by each"
        term = self.terms[at] if at < len(self.terms) else None
        group = self._label(at) or (self._part(self.terms.pop(at).column) if term and term.role == "column" else None)
        if not group:
            raise Unclear
        return group

    def _units(self, figure: _Part) -> _Part | None:
        """Amounts in several currencies are never added up or ranked together."""
        fixed = {condition.column for condition in self._conditions if len(condition.values) == 1}
        for at, column in enumerate(self._schema.columns):
            is_mixed = column.kind == "text" and column.distinct > 1 and _UNITS.fullmatch(column.name)
            if is_mixed and at not in fixed and figure.column and figure.column.kind == "number":
                is_of_money = column.name.lower().startswith("c")
                if not (is_of_money and _QUANTITY.search(figure.column.name)):
                    return self._part(at)
        return None

    def _measure(self, meant: str, is_implied: bool) -> Column:
        """The column of amounts that is named. `is_implied` lets the table's only one stand in."""
        columns, named = self._schema.columns, [term for term in self.terms if term.column in amounts(self._schema)]
        if named:
            self.terms.remove(named[0])
            self._take("money")
            column = columns[named[0].column]
        elif odd := next((term for term in self.terms if term.role == "column" and columns[term.column].stray), None):
            raise Unclear(columns[odd.column].warning)
        elif (money := self._take("money")) or meant.lower().endswith(
            ("expensive", "dearest", "cheapest", "costliest")
        ):
            column = columns[only(sums_of_money(self._schema), self._schema, money.text if money else meant)]
            if money and "price" in column.name.lower() and any(_QUANTITY.search(other.name) for other in columns):
                raise Unclear(f"“{money.text}” could be {column.name}, or that times a quantity.")
        elif is_implied:
            self.has_guessed = len(amounts(self._schema)) > 1
            column = columns[only(sums_of_money(self._schema) or amounts(self._schema), self._schema, meant)]
        else:
            raise Unclear(f"No column of figures is named for “{meant}”.")
        if column.stray:
            raise Unclear(column.warning)
        if self._schema.summing_row and not any(condition.values for condition in self._conditions):
            raise Unclear(f"{self._schema.summing_row} Name the rows to take in, or to leave out.")
        return column

    def _aggregate(self, role: Role, column: Column) -> _Part:
        name = identifier(column.name)
        unit = f" ({column.unit})" if column.unit and column.unit not in column.name else ""
        if role == "mean":
            if any(term.column >= 0 and self.is_subject(term) for term in self.terms):
                self._need_one_row_each()
            sql = f"round(avg({name}), {max(2, column.decimals)})"
            return _Part(sql, f"Mean of {column.name}{unit}", f"mean of {column.name}", column)
        if column.is_running:
            raise Unclear(f"{column.name} is a running figure, which does not add up to anything.")
        if column.unit == "%":
            raise Unclear(f"{column.name} holds percentages, which may not add up to anything.")
        sql = f"round(sum({name}), {column.decimals})" if column.decimals else f"sum({name})"
        return _Part(sql, f"Total of {column.name}{unit}", f"total of {column.name}", column)

    def _figure(self) -> _Part:
        if self._has("count"):
            self._take("sum")  # "how many total orders"
            at = self._place("count")
            self._take("count")
            return self._counted(at)
        if asked := self._take("mean") or self._take("sum"):
            if asked.role == "sum" or any(term.text.lower() == "how much" for term in self.terms):
                self._take("sum")
            # "Total orders" may be their number, but "total sales" and "the total of the open orders" are sums.
            nouns = [term.text for term in self.terms if self.is_subject(term) and not MONEY.search(term.text)]
            is_implied = asked.text.lower() != "total" or not nouns
            return self._aggregate(asked.role, self._measure(asked.text, is_implied))
        if any(term.column in amounts(self._schema) or term.role == "money" for term in self.terms):
            return self._aggregate("sum", self._measure("", False))
        return self._counted(0)

    def _counted(self, at: int) -> _Part:
        """What "how many" or "most" is followed by: rows, a column's different values, or a column of quantities."""
        is_distinct = self._take("distinct", at=at)
        term = self.terms[at] if at < len(self.terms) else None
        if term and term.column in amounts(self._schema) and not is_distinct:
            name = self._schema.columns[term.column].name
            is_plural = term.text.lower().endswith("s") and not name.lower().endswith("s")
            # Orders are not Order Value.
            if is_plural and (stem(name) == stem(term.text) or (term.is_partial and MONEY.search(name))):
                raise Unclear(f"“{term.text}” could be counted, or {name} added up.")
            return self._aggregate("sum", self._measure(term.text, False))
        if term and (label := self._label(at) or (self._part(self.terms.pop(at).column) if term.column >= 0 else None)):
            if label.column and self._is_key(label.column):
                return _ROWS
            if own := [c for c in self._conditions if c.column == term.column and c.values]:
                if own[0].is_partial:
                    raise Unclear(f"It could mean the rows, or the different values of {label.heading}.")
                return _ROWS
            self._guard_groups(label)
            words = f"number of different values of {label.heading}"
            return _Part(f"count(DISTINCT {label.sql})", f"Different values of {label.heading}", words)
        quantity = next((column for column in self._schema.columns if _QUANTITY.search(column.name)), None)
        if is_distinct or (quantity and quantity.kind == "number" and not self._has_subject):
            raise Unclear(f"It could mean the rows, or the total of {quantity.name}." if quantity else "")
        return _ROWS

    def _share(self) -> Plan:
        if len(self._conditions) != 1:
            raise Unclear("It is not clear which rows are the whole, and which the part.")
        self._need_one_row_each()
        condition = self._conditions.pop()
        sql = f"SELECT round(100.0 * sum(({condition.sql}) IS 1) / count(*), 1) AS Share {self._from()}"
        what = f"the share of the rows where {condition.words}"
        return Plan("figure", sql, what, (), Column("Share", "number", "%"))

    def _list(self, asking: Term | None) -> Plan:
        if not asking or asking.role == "when":
            raise Unclear
        self._take("distinct", at=0)
        label = self._asked_for(asking) or self._label(0)
        if label and not (label.column and self._is_key(label.column)):
            self._guard_groups(label)
            rest = self._from(f"{label.sql} IS NOT NULL")
            sql = f"SELECT {label.selected}, {_ROWS.selected} {rest} GROUP BY 1 ORDER BY 1"
            return self._plan("groups", sql, f"each different {label.heading}", _ROWS)
        if not self._conditions and asking.role != "list":
            raise Unclear
        return self._plan("rows", f"SELECT * {self._from()}", "the rows", _ROWS)

    def _first_key(self) -> _Part:
        keys = [at for at, column in enumerate(self._schema.columns[:3]) if self._is_key(column)]
        if not keys:
            raise Unclear("No column names the rows.")
        return self._part(min(keys, key=lambda at: self._schema.columns[at].kind != "text"))

    def _extreme(self, at: int, asking: Term | None) -> Plan:
        extreme, after = self.terms[at], self.terms[at + 1 :]
        self.terms = self.terms[:at]
        label = self._label(0) or self._asked_for(asking)
        self.terms = after + self.terms
        is_for_each = any(term.role == "per" and not term.text.endswith("by") for term in self.terms)
        group = self._group() if is_for_each and not label else None
        choices = [condition.column for condition in self._conditions if condition.is_a_choice]
        label = label or (self._part(choices[0]) if choices and asking else None)
        limit, is_often = self._take("figure"), bool(self._take("often", at=0))
        has_measure = any(term.column in amounts(self._schema) for term in self.terms)
        if not label and self.terms and (limit or is_often or not has_measure or self._has("per")):
            label = self._label(0) or (self._first_key() if self._take("subject", "rows", at=0) else None)
        self._take("per")
        figure, other = self._ranked(extreme, label, is_often)
        if units := self._units(figure):
            raise Unclear(f"The figures are in several units. Name one {units.heading}.")
        is_up = extreme.role in _UPWARDS
        word = extreme.role if extreme.role in ("latest", "earliest") else "highest" if is_up else "lowest"
        if not label or label.sql == figure.sql:
            if figure.is_aggregate or limit:
                raise Unclear
            if figure.column and figure.column.kind == "number":
                self._need_one_row_each()
            best = _Part(f"{'max' if is_up else 'min'}({figure.sql})", f"{word.title()} {figure.heading}")
            if group:
                sql = f"SELECT {group.selected}, {best.selected} {self._from()} GROUP BY 1 ORDER BY 1"
                return self._plan("groups", sql, f"the {word} {figure.words} for each {group.heading}", figure)
            return self._plan("figure", f"SELECT {best.selected} {self._from()}", f"the {word} {figure.words}", figure)
        if group or is_for_each:
            raise Unclear

        def ranking(by: _Part, rows: int) -> str:
            is_gappy = bool(label.column and label.column.empty and by.is_aggregate)
            rest = self._from(*[f"{label.sql} IS NOT NULL"] * is_gappy) + " GROUP BY 1" * by.is_aggregate
            order = "DESC" if is_up else "NULLS LAST"
            return f"SELECT {label.selected}, {by.selected} {rest} ORDER BY 2 {order}, 1 LIMIT {rows}"

        if not is_up and figure.sql.startswith(("count(", "sum(", "round(sum(")):
            of_label = [self._schema.columns.index(label.column)] if label.column else dated(self._schema)
            own = [condition.sql for condition in self._conditions if condition.column in of_label]
            every = f"FROM {identifier(self._table.name)} WHERE {' AND '.join(own) or 1}"
            counted = f"SELECT count(DISTINCT {label.sql})"
            cause = f"Some {label.heading} has no such row at all, and may be the one meant."
            self.guards += [(f"SELECT ({counted} {every}) > ({counted} {self._from()})", cause)] * bool(
                self._conditions
            )
        if limit:
            what = f"the {limit.text} values of {label.heading} with the {word} {figure.words}"
            return self._plan("groups", ranking(figure, int(limit.text)), what, figure)
        what = f"the {label.heading} with the {word} {figure.words}"
        what = what.replace("highest number of", "most").replace("lowest number of", "fewest")
        plan = self._plan("winners", ranking(figure, MOST_TIED + 1), what, figure)
        return replace(plan, other_reading=ranking(other, MOST_TIED + 1) if other else None)

    def _asked_for(self, asking: Term | None) -> _Part | None:
        if asking and asking.role == "when":
            return self._part(only(dated(self._schema), self._schema, "when"))
        return self._part(_people(asking, self._table).column) if asking and asking.role == "who" else None

    def _ranked(self, extreme: Term, label: _Part | None, is_often: bool) -> tuple[_Part, _Part | None]:
        """What an extreme goes by; and what else it might, as a region's highest sales are its total or one sale."""
        if extreme.role in ("latest", "earliest"):
            dates = dated(self._schema)
            named = [term for term in self.terms if term.column in dates]
            self.terms = [term for term in self.terms if term not in named[:1]]
            date = self._part(named[0].column if named else only(dates, self._schema, extreme.text))
            if date.column and date.column.stray:
                raise Unclear(date.column.warning)
            return date, None
        is_grouped = bool(label) and not (label and label.column and self._is_key(label.column))
        is_of_many = extreme.role in ("most", "least")
        has_measure = self._has("money") or any(term.column in amounts(self._schema) for term in self.terms)
        if is_often or ((is_of_many or self._has("count")) and not has_measure and not self._has("sum", "mean")):
            if not is_grouped:
                raise Unclear
            self._take("count")
            return _ROWS if is_often else self._counted(0), None
        prices = [at for at in amounts(self._schema) if "price" in self._schema.columns[at].name.lower()]
        if extreme.role in ("dearest", "cheapest") and is_grouped and len(prices) == 1 and not has_measure:
            self.terms.append(Term("column", extreme.text, prices[0]))  # of a product, and not of an order for many
        asked = self._take("mean") or self._take("sum")
        self._take("count")
        is_spent = self._has("money")
        is_of_a_row = any(map(self.is_subject, self.terms)) and not is_of_many
        column = self._measure(extreme.text, extreme.role != "top" or bool(asked))
        single = _Part(identifier(column.name), column.name, column.name, column)
        if asked and (is_grouped or asked.role == "mean"):
            return self._aggregate(asked.role, column), None
        if not is_grouped or is_of_a_row or column.unit == "%" or extreme.role in ("dearest", "cheapest"):
            return single, None
        is_total = is_spent or extreme.role == "top" or bool(label and not label.column)
        if not is_total and label and label.column and self._schema.rows > 3 * label.column.distinct:
            is_total = self.has_guessed = bool(_ADDS_UP.search(column.name))
        return self._aggregate("sum", column), None if is_total else single
