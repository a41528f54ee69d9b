"""What a page says by CSS and icons alone: struck, raised and lowered text, and the ticks and tasks of wikis."""

import re

from siftwell.extraction.tree import Element, classes, text_of

_TELLING = re.compile(r"line-through|vertical-align\s*:\s*(super|sub)\b")
_CLASS = re.compile(r"\s*(?:span)?\.([\w-]+)\s*")
_EMOTICONS = {"tick": "✓", "cross": "✗", "error": "✗", "question": "?", "warning": "⚠", "plus": "+", "minus": "−"}
_LONGEST_SCRIPT = 10  # longer text is only being lined up with a picture


def retag_styled(root: Element) -> None:
    """Such spans become `s`, `sup` or `sub`. Of a style sheet, only the page's own rules for one class count."""
    by_class: dict[str, re.Match[str]] = {}
    for sheet in root.iter("style"):
        for rule in sheet.text.split("}") if sheet.text and _TELLING.search(sheet.text) else ():
            selectors, _, body = rule.partition("{")
            if "{" not in body and (found := _TELLING.search(body)):
                by_class |= {
                    name[1]: found for selector in selectors.split(",") if (name := _CLASS.fullmatch(selector))
                }
    by_class.pop("to-do-children-checked", None)  # Notion strikes out a task that is done
    _spell_ticks(root)
    for span in root.iterfind(".//span" if by_class else ".//span[@style]"):
        named = (by_class[name] for name in classes(span) if name in by_class)
        if found := _TELLING.search(span.get("style", "")) or next(named, None):
            text = text_of(span)
            if not found[1] or (len(text) <= _LONGEST_SCRIPT and any(map(str.isdigit, text))):
                span.tag = (found[1] or "s")[:3]


def _spell_ticks(root: Element) -> None:
    """Confluence's icons and tasks, and Notion's tasks and tags."""
    for element in list(root.iter("img", "ul", "div", "td")):
        names = element.get("class", "")
        if element.tag == "td":
            for choice in element[1:]:
                if choice.get("class", "").startswith("selected-value"):
                    choice.text = f", {choice.text or ''}"
        elif element.tag == "img" and names.startswith("emoticon"):
            name = element.get("data-emoticon-name") or names.partition("emoticon-")[2].partition(" ")[0]
            name = name or element.get("alt", "").strip("()")  # which is in the wiki's language
            emoji = element.get("data-emoji-fallback", "")
            element.text = _EMOTICONS.get(name) or (element.get("alt", "") if emoji.isascii() else emoji)
            element.tag = "span"
        elif names.startswith("checkbox checkbox-o"):
            element.tag, element.text = "span", "[x] " if "checkbox-on" in names else "[ ] "
        elif "inline-task-list" in names:
            for task in element.iterchildren("li"):
                start = task if (task.text or "").strip() else next(task.iterchildren("p"), task)
                start.text = ("[x] " if "checked" in classes(task) else "[ ] ") + (start.text or "")
