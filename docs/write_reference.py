"""Write reference.md from the code: python docs/write_reference.py"""

import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import ecofrontier
from ecofrontier.study.report_keys import ReportKeys
from ecofrontier.study.source import DataKeys, JoinKeys
from ecofrontier.study.steps import STEPS

HEAD = """# Reference

Written from the code by `python docs/write_reference.py`. `help(ecofrontier.NAME)` explains each
keyword. A step's section in a study file takes its function's keywords, except that `unit`,
`period`, `group` and `names` come from `[data]`. Keywords in **bold** are required.
"""


def choices(hint):
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [choice for part in get_args(hint) for choice in choices(part)]


def entry(name, default, hint):
    text = f"**`{name}`**" if default is inspect.Parameter.empty else f"`{name}={default!r}`"
    return f"{text} ({', '.join(map(str, choices(hint)))})" if choices(hint) else text


def reference():
    lines = [HEAD]
    for title, schema in (
        ("[data]", DataKeys),
        ("[[data.join]]", JoinKeys),
        ("[report]", ReportKeys),
    ):
        keys = [
            entry(key, inspect.Parameter.empty if f.is_required() else f.default, f.annotation)
            for key, f in schema.model_fields.items()
        ]
        lines.append(f"## `{title}`\n\n{', '.join(keys)}\n")
    for name in sorted(ecofrontier.__all__, key=str.lower):
        thing = getattr(ecofrontier, name)
        summary = " ".join(inspect.getdoc(thing).split("\n\n")[0].split())
        lines.append(f"## `{name}`\n\n{summary}{' It is a study step.' * (name in STEPS)}\n")
        if inspect.isclass(thing) and issubclass(thing, Exception):
            continue
        hints = get_type_hints(thing.__init__ if inspect.isclass(thing) else thing)
        parameters = inspect.signature(thing).parameters.values()
        lines.append(
            ", ".join(entry(p.name, p.default, hints.get(p.name)) for p in parameters) + "\n"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
