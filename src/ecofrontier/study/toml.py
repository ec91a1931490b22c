"""Reading a study file's text, with advice on the slips that people make in TOML."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ecofrontier.data.errors import DataError
from ecofrontier.data.files import decode, read_bytes

# Patterns for "MESSAGE\nLINE", in order of certainty.
_ADVICE = {
    r"Cannot declare": 'To repeat a step, give it another name, and set step = "efficiency".',
    r"Cannot overwrite": "This key is given twice in its section. Keep one.",
    r"\n.*\\": "Write paths with / in place of \\, or put them in 'single quotes'.",
    r"\n[^#]*[“”‘’，＝【】［］　]": "Retype the punctuation in its half-width form.",
    r"\n.*=\s*(True|False|TRUE|FALSE)": "Write true and false in lower case.",
    r"Unclosed array": "Put a comma between the items of a list, and ] at its end.",
    r"\n[^=\"']*[^\x00-\x7f]": 'A name not in Latin letters needs quotes, as in "北京" = "北京市".',
    r"Invalid value": 'Text needs straight quotes, as in unit = "city".',
}


def read_toml(path: Path) -> dict[str, Any]:
    raw = read_bytes(path)
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".dta", ".parquet"):
        raise DataError(
            f"{path.name} is a table. Start its study file with: ecofrontier init {path.name}"
        )
    text = decode(raw, path.name)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().split("\n")[-1]
        advice = [fix for cause, fix in _ADVICE.items() if re.search(cause, f"{error}\n{line}")]
        lines = [f"{path.name} is not valid TOML: {error}.", line.strip(), *advice[:1]]
        raise DataError("\n  ".join(lines)) from None
