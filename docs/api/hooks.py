"""Fills in the API pages when MkDocs builds the site, so that no list of names is kept by hand."""

import inspect
import re
from importlib import import_module

import griffe

import foldwise

_KINDS = {"functions": inspect.isfunction, "classes": inspect.isclass}
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.M)


def on_page_markdown(markdown, **_):
    return re.sub(r"<!-- (functions|classes) of ([\w.]+) -->", _entries, markdown)


def _entries(marker):
    kind, path = marker.groups()
    package = import_module(path)
    entries = []
    for name in sorted(package.__all__, key=str.lower):
        value = getattr(package, name)
        is_shown_elsewhere = package is not foldwise and getattr(foldwise, name, None) is value
        if _KINDS[kind](value) and not is_shown_elsewhere:
            heading = f"{path}.{name}".replace("foldwise", "fw")
            options = f"    options: {{heading: {heading}, toc_label: {name}}}"
            entries.append(f"::: {value.__module__}.{value.__name__}\n{options}\n")
    return "\n".join(entries)


class FenceExamples(griffe.Extension):
    """Markdown would take a docstring's `>>>` lines for quotations."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = _EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
