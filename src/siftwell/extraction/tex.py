"""TeX's running text and formulas in plain characters, by pylatexenc."""

import re
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexencode, latexwalker
from pylatexenc.macrospec import MacroSpec

from siftwell.extraction.notation import fraction, grouped, lowered, raised

_UNITS = {
    "micro": "µ",
    "milli": "m",
    "centi": "c",
    "kilo": "k",
    "mega": "M",
    "giga": "G",
    "nano": "n",
    "per": "/",
    "gram": "g",
    "kilogram": "kg",
    "metre": "m",
    "meter": "m",
    "second": "s",
    "minute": "min",
    "hour": "h",
    "litre": "L",
    "liter": "L",
    "mole": "mol",
    "kelvin": "K",
    "celsius": "°C",
    "degreeCelsius": "°C",
    "hertz": "Hz",
    "volt": "V",
    "watt": "W",
    "joule": "J",
    "percent": "%",
    "squared": "^2",
    "cubed": "^3",
    "byte": "B",
}
_SIGNS = {
    **_UNITS,
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "euro": "€",
    "pounds": "£",
    "S": "§",
    "\\": " ",
    "maketitle": "",
    "and": "; ",
    "today": "",
}
_RELATIONS = {"le": "≤", "ge": "≥", "ne": "≠", "neq": "≠", "lt": "<", "gt": ">", "textless": "<", "textgreater": ">"}
_ONE_MACRO = re.compile(r"(?:\\ensuremath)?\{?\\([A-Za-z]+)\}?")
_FUNCTIONS = ("log", "ln", "exp", "sin", "cos", "tan", "min", "max", "lim", "det")
# By the arguments that each takes, and what is shown of them.
_MACROS: dict[tuple[str, Any], str] = {
    ("*[{", ""): """sout st xout todo label index includegraphics vspace hspace input include usepackage documentclass
        bibliography bibliographystyle pagestyle thispagestyle color phantom cline cmidrule rowcolor
        cellcolor thanks""",
    ("{{", ""): "setlength setcounter addtocounter",
    ("[{{", lambda *given: given[-1]): "textcolor colorbox foreignlanguage href",
    ("[{{", lambda *given: f"{given[-2]} {given[-1]}"): "SI qty",
    ("*[{", lambda *given: given[-1]): """texttt textsf textup textsc textnormal mbox num si unit operatorname
        mathrm text underline makecell gls""",
    ("[{", lambda *given: f" ({given[-1]})"): "footnote",
    (
        "*[[{",
        lambda *given: f"[{given[-1]}]",
    ): "cite citep citet parencite textcite autocite ref eqref cref autoref",
    ("{", lambda text: f"“{text}”"): "enquote",
    ("{", raised): "textsuperscript",
    ("{", lowered): "textsubscript",
    ("{{", fraction): "frac dfrac tfrac nicefrac sfrac",
    ("[{", lambda degree, text: f"{grouped(text)}^(1/{degree})" if degree else f"√{grouped(text)}"): "sqrt",
}
_SCRIPT = re.compile(r"(?<!\\)([\^_])\{((?:[^{}]|\{[^{}]*\})*+)\}")
_MATH = re.compile(r"(?<!\\)\$\$?((?:[^$\\]|\\.)++)\$\$?|\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]", re.DOTALL)


@cache
def _converters() -> tuple[Any, Any]:
    parsing, showing = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()

    def applying(show: Any) -> Any:
        def shown(node: Any, l2tobj: Any) -> str:
            given = node.nodeargd.argnlist if node.nodeargd else None
            return (
                str(show(*(l2tobj.nodelist_to_text([argument]) if argument else "" for argument in given)))
                if given
                else ""
            )

        return shown if show else ""

    named = [(name, arguments, show) for (arguments, show), names in _MACROS.items() for name in names.split()]
    # pylatexenc can write many more signs than it reads, and a sign that it does not know would vanish.
    written = ((_ONE_MACRO.fullmatch(tex), chr(code)) for code, tex in latexencode.get_builtin_uni2latex_dict().items())
    signs = {found[1]: sign for found, sign in written if found and not showing.get_macro_spec(found[1])}
    signs |= _SIGNS | _RELATIONS | {name: f" {name} " for name in _FUNCTIONS}
    shown = [latex2text.MacroTextSpec(name, applying(show)) for name, _, show in named]
    shown += [latex2text.MacroTextSpec(name, lambda _, sign=sign: sign) for name, sign in signs.items()]
    parsing.add_context_category("own", [MacroSpec(name, arguments) for name, arguments, _ in named], prepend=True)
    showing.add_context_category("own", shown, prepend=True)
    return parsing, latex2text.LatexNodes2Text(showing, strict_latex_spaces={"between-latex-constructs": True})


def tex_text(source: str) -> str:
    """Of running text, with any formulas in it."""
    if not re.search(r"[\\${}~`]|--|''", source):
        return source
    parsing, converter = _converters()
    source = re.sub(r"(?<!\\)%", r"\\%", source)  # comments are gone already
    source = _MATH.sub(lambda math: f"${_bracketed(math[math.lastindex or 1])}$", source)
    source = re.sub(r"(?<=[^{]\})(?=\{[^}])", " ", source)  # or the arguments of an unknown macro would run together
    return str(converter.latex_to_text(source, latex_context=parsing, tolerant_parsing=True))


def formula_text(source: str) -> str:
    return " ".join(tex_text(f"${source.replace('&', ' ')}$").split()) if source.strip() else ""


def _bracketed(formula: str) -> str:
    """The braces of x^{n+1} would vanish, and x^n+1 is another thing."""
    formula = re.sub(r"\^(?:\\circ\b|\{\\circ\})", "°", formula)
    return _SCRIPT.sub(lambda script: f"{script[1]}{{{grouped(_bracketed(script[2]))}}}", formula)
