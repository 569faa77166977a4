"""Fills in the API pages when MkDocs builds the site, so that every exported name is there."""

import inspect
import re
from importlib import import_module

import griffe

import foldwise

_KINDS = {"functions": inspect.isfunction, "classes": inspect.isclass}
_MARKER = re.compile(r"<!-- (?P<kind>functions|classes) of (?P<package>[\w.]+):?(?P<first>.*?) -->")
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.M)
_SEVERAL_NAMES = re.compile(r"^    \w+(?:, \w+)+:", re.M)


def on_page_markdown(markdown, **_):
    return _MARKER.sub(_entries, markdown)


def _entries(marker):
    """The names that the marker lists, then the package's others."""
    package = import_module(marker["package"])
    prefix = marker["package"].replace("foldwise", "fw")
    entries = []
    for name in dict.fromkeys([*marker["first"].split(), *sorted(package.__all__, key=str.lower)]):
        value = getattr(package, name)
        is_shown_elsewhere = package is not foldwise and getattr(foldwise, name, None) is value
        if is_shown_elsewhere or not _KINDS[marker["kind"]](value):
            continue
        options = {"heading": f"{prefix}.{name}", "toc_label": name}
        if inspect.isclass(value) and issubclass(value, foldwise.Result):
            options["merge_init_into_class"] = False  # Only verbs make results.
        entries.append(f"::: {value.__module__}.{value.__name__}\n    options: {options}\n")
    return "\n".join(entries)


class AsMarkdown(griffe.Extension):
    """Otherwise `>>>` lines would be quotations, and in `a, b: text` b would be the type of a."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            text = _EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
            obj.docstring.value = _SEVERAL_NAMES.sub(lambda names: names[0].replace(", ", ",\u00a0"), text)
