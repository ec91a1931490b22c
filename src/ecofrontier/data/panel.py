"""`Panel`: a table whose columns have been given roles and checked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecofrontier.data.columns import (
    Names,
    as_names,
    data_row,
    find_column,
    matching,
    numbers,
    require_table,
)
from ecofrontier.data.errors import DataError, Problems, counted, listing, suggestion
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say, typed
from ecofrontier.lp.problem import Floats


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Panel:
    """Units observed in one or more periods, with what they use, produce and emit.

    `inputs` are used up, `outputs` are wanted and `bads` are unwanted outputs such as pollutants.
    `group` names a column by which reports compare units. Units may lack whole periods, and
    zeros are ordinary data. A missing or non-numeric cell, a repeated unit and period or an
    unknown column raises `DataError`: nothing is dropped or filled.

    >>> import pandas as pd
    >>> cities = pd.DataFrame({"city": ["A", "B"], "labour": [2, 4], "gdp": [3, 5]})
    >>> Panel(cities, unit="city", inputs=["labour"], outputs=["gdp"])
    Panel(2 rows, 2 units; inputs: labour; outputs: gdp)
    """

    frame: pd.DataFrame
    keys: Keys
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    bads: tuple[str, ...]
    values: Floats  # (rows, variables): inputs, then outputs, then bads

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        unit: str,
        period: str | None = None,
        inputs: Names,
        outputs: Names,
        bads: Names = (),
        group: str | None = None,
    ) -> None:
        require_table(frame)
        problems = Problems()
        keys = None
        with problems.collect():
            keys = Keys(frame, unit=unit, period=period, group=group)
        describe = keys.describe if keys else data_row
        roles: dict[str, list[str]] = {"inputs": [], "outputs": [], "bads": []}
        taken = dict.fromkeys(keys.names if keys else (), say("the unit or period"))
        columns = []
        for role, names in zip(roles, map(as_names, (inputs, outputs, bads)), strict=True):
            if not names and role != "bads":
                problems.add(say("{role} is empty. Name at least one column.", role=typed(role)))
            for name in names:
                with problems.collect():
                    label = find_column(frame, name, role)
                    if label in taken:
                        raise DataError(
                            say(
                                "{name} is named twice, in {first} and in {second}. Keep one.",
                                name=typed(label),
                                first=taken[label],
                                second=typed(role),
                            )
                        )
                    taken[label] = typed(role)
                    roles[role].append(label)
                    columns.append(numbers(frame, label, describe))
        problems.raise_any()
        values = np.column_stack(columns)
        values.flags.writeable = False
        fields = {"frame": frame.copy(), "keys": keys, "values": values}
        vars(self).update(fields, **{role: tuple(names) for role, names in roles.items()})

    @property
    def unit(self) -> str:
        return self.keys.unit

    @property
    def period(self) -> str | None:
        return self.keys.period

    @property
    def group(self) -> str | None:
        return self.keys.group

    @property
    def variables(self) -> tuple[str, ...]:
        return self.inputs + self.outputs + self.bads

    def position_of(self, name: str, keyword: str) -> int:
        """The place in `variables` of the one that `name` means. `keyword` gave the name."""
        for label in matching(self.variables, name):
            return self.variables.index(label)
        hint = suggestion(name, self.variables)
        raise DataError(f'{keyword}: "{name}" is not an input, output or bad. {hint}')

    def stated_in(self, table: pd.DataFrame, keys: Keys, keyword: str) -> Floats:
        """(rows, variables): the values in a table of goals or plans, and NaN where it is silent.

        Numbers under a heading that the data lack are refused, since it is likely a misspelling.
        """
        stated = np.full((len(table), len(self.variables)), np.nan)
        for position, name in enumerate(self.variables):
            if matching(table.columns, name):
                label = find_column(table, name, keyword)
                stated[:, position] = numbers(table, label, keys.describe, gaps=True)
        for label in table.select_dtypes("number").dropna(axis=1, how="all"):
            if not matching(self.frame.columns, label):
                self.position_of(str(label), keyword)
        if np.isnan(stated).all():
            raise DataError(f"{keyword} has no value for {listing(self.variables, last='or')}.")
        return stated

    def with_frame(self, frame: pd.DataFrame) -> "Panel":
        """The same roles, on another table."""
        return Panel(
            frame,
            unit=self.unit,
            period=self.period,
            inputs=self.inputs,
            outputs=self.outputs,
            bads=self.bads,
            group=self.group,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        size = [counted(len(self), "row"), counted(len(self.keys.units), "unit")]
        size += [counted(len(self.keys.periods), "period")] if self.period else []
        roles = {"inputs": self.inputs, "outputs": self.outputs, "bads": self.bads}
        named = [f"{role}: {listing(names)}" for role, names in roles.items() if names]
        return f"Panel({'; '.join([', '.join(size), *named])})"


def require_panel(panel: object) -> None:
    if not isinstance(panel, Panel):
        raise DataError(
            f"The first argument must be a Panel, not {type(panel).__name__}. "
            "Make one with ecofrontier.Panel(frame, unit=..., inputs=[...], outputs=[...])."
        )
