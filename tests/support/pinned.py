"""The two lists that are kept in step with the code. `python -m tests.support.pinned` writes them anew."""

import inspect
import textwrap
from pathlib import Path

import typer

import siftwell
import siftwell.fusion
import siftwell.results
from siftwell.cli import app
from siftwell.settings.loading import Settings

ROOT = Path(__file__).parents[2]
SURFACE = ROOT / "tests" / "public_surface.txt"
SETTINGS_PAGE = ROOT / "docs" / "settings.md"
REFERENCE = "## Reference\n"


def public_surface():
    """Each public name with its parameters, each command with its options, and the settings."""
    entries = []
    for module in (siftwell, siftwell.fusion, siftwell.results):
        for name in module.__all__:
            value = getattr(module, name)
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            entries.append([f"{module.__name__}.{name}:", *(() if is_error else inspect.signature(value).parameters)])
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for option in command.params for flag in option.opts if flag.startswith("-")]
        entries.append([f"siftwell {name}:", *flags])
    entries.append(["settings:", *sorted(Settings.model_fields)])
    return "".join(
        textwrap.fill(" ".join(one), 120, subsequent_indent="    ", break_on_hyphens=False) + "\n" for one in entries
    )


def settings_page():
    """The page's own opening, then a table for each group."""
    page, listed = SETTINGS_PAGE.read_text(encoding="utf-8").partition(REFERENCE)[0] + REFERENCE, set()
    for group in reversed(Settings.__mro__[1:]):
        if names := [name for name in getattr(group, "model_fields", ()) if name not in listed]:
            title = inspect.getmodule(group).__doc__.partition(".")[0]
            page += f"\n### {title}\n\n| setting | default | meaning |\n|---|---|---|\n"
            page += "".join(_row(name, group.model_fields[name]) for name in names)
            listed.update(names)
    return page


def _row(name, field):
    default = None if field.default_factory else field.default
    shown = (
        str(default).lower() if isinstance(default, bool) else list(default) if isinstance(default, tuple) else default
    )
    cells = (f"`{name}`", "" if default in (None, (), "") else f"`{shown}`", field.description)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


if __name__ == "__main__":
    SURFACE.write_text(public_surface(), encoding="utf-8")
    SETTINGS_PAGE.write_text(settings_page(), encoding="utf-8")
