"""`apply`: a saved model on a new file."""

from pathlib import Path
from typing import Any

import pandas as pd

from ecofrontier.data.columns import matching
from ecofrontier.data.errors import require_choice
from ecofrontier.data.reading import read_table
from ecofrontier.neural.storage import load
from ecofrontier.report.spreadsheets import csv_bytes, table_workbook_bytes
from ecofrontier.study.publishing import write_new


def apply_model(model: Path, file: Path, out: Path, **options: Any) -> pd.DataFrame:
    """Write the file's table with the model's columns after it, and return that."""
    writers = {".csv": csv_bytes, ".xlsx": table_workbook_bytes}
    require_choice("The ending of --out", out.suffix.lower(), writers)
    trained, frame = load(model), read_table(file, **options)
    answers = trained.table(frame)
    taken = {name: f"{name}_by_model" for name in answers if matching(frame.columns, name)}
    table = pd.concat([frame, answers.rename(columns=taken)], axis=1)
    write_new(out.parent, {out.name: writers[out.suffix.lower()](table)})
    return table
