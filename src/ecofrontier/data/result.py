"""What every method returns."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from html import escape

import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """Tables, as DataFrame attributes with the main one first, and the settings behind them."""

    name: str  # of the method, as a paper would cite it
    settings: Mapping[str, object]  # every keyword, with defaults filled in
    notes: tuple[str, ...] = ()  # what a reader must know before quoting the numbers

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pd.DataFrame)}

    @property
    def specification(self) -> dict[str, object]:
        """The settings, after the variables of the panel that they were applied to."""
        panel = getattr(self, "panel", None)
        roles = {r: getattr(panel, r) for r in ("inputs", "outputs", "bads")} if panel else {}
        return {**roles, **self.settings}

    def __repr__(self) -> str:
        main = next(iter(self.tables.values()))
        return "\n".join([self.name, repr(main), *self._footer()])

    def _repr_html_(self) -> str:
        main = next(iter(self.tables.values())).to_html(max_rows=12, show_dimensions=True)
        footer = "".join(f"<p>{escape(line)}</p>" for line in self._footer())
        return f"<p><strong>{escape(self.name)}</strong></p>{main}{footer}"

    def _footer(self) -> list[str]:
        return [f"Tables: {', '.join(self.tables)}", *(f"Note: {note}" for note in self.notes)]
