"""A study with its table loaded and prepared, on which steps can be checked or run."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import only_checking
from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataError, Problems, counted, listing
from ecofrontier.data.executors import AnyExecutor
from ecofrontier.data.keys import Keys
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.preparation.summary import DataSummary, summarise
from ecofrontier.regions.boundaries import Boundaries
from ecofrontier.study.cache import Cache
from ecofrontier.study.places import read_regions
from ecofrontier.study.plan import FROM_DATA, PLACES, Plan, Task
from ecofrontier.study.source import DataKeys, FileKeys, Folder, assemble
from ecofrontier.study.steps import STEPS

_ROLE_NAMES = {"inputs": "input", "outputs": "output", "bads": "bad output"}


class Study:
    table: pd.DataFrame

    def __init__(self, plan: Plan, data: DataKeys, folder: Folder) -> None:
        self.plan, self.data, self.folder = plan, data, folder
        self.reused: list[str] = []  # the sections whose results came from the cache
        problems = Problems()
        with problems.collect("[data] "):
            self._load()
        problems.raise_any()
        for task in plan.preparations:
            with problems.collect(f"[{task.name}] "):
                used = {"columns": list(self._used())} if self._used() else {}
                takes = "columns" in inspect.signature(task.function).parameters
                keywords = used | task.keywords if takes else task.keywords
                arguments = self._arguments(replace(task, keywords=keywords), self.table)
                self.preparations.append(task.function(**arguments))
                self.table = self.preparations[-1].frame
            problems.raise_any()

        if self.boundaries is not None:
            with problems.collect("[data] regions: "):
                self.boundaries.positions(self.table[self.keys["unit"]].dropna().unique())
            problems.raise_any()

    def _load(self) -> None:
        data, folder = self.data, self.folder
        table, self.preparations = assemble(data, folder) if data.file else (None, [])
        self.regions = read_regions(data.regions, data, folder, table) if data.regions else None
        self.boundaries = self.regions if isinstance(self.regions, Boundaries) else None
        if table is None and self.boundaries is None:
            raise DataError('file is missing. Name the table, as in file = "cities.xlsx".')
        if self.boundaries is not None:
            folder.notes += self.boundaries.notes
            table = pd.DataFrame({data.unit: self.boundaries.units}) if table is None else table
        self.table = table
        self.file = data.file or getattr(data.regions, "file", str(data.regions))

    @property
    def keys(self) -> dict[str, Any]:
        """The table's own labels for the unit, period and group that [data] names."""
        named = {role: getattr(self.data, role) for role in ("unit", "period", "group")}
        return {r: n and next(iter(matching(self.table.columns, n)), n) for r, n in named.items()}

    @property
    def display_names(self) -> dict[str, str]:
        """[report]'s names and units of measurement, by the table's own labels."""
        report, found = self.plan.report, {}
        for name in {**report.names, **report.units}:
            label = next(iter(matching(self.table.columns, name)), name)
            form = "{}（{}）" if report.language == "zh" else "{} ({})"
            shown = report.names.get(name, label)
            found[label] = form.format(shown, report.units[name]) if name in report.units else shown
        return found

    def summary(self) -> DataSummary:
        keys = Keys(self.table, **self.keys) if self.data.unit else None
        settings = {"files": list(self.folder.hashes), **self.keys}
        settings |= {task.name: task.keywords for task in self.plan.preparations}
        return summarise(
            self.table, keys, self._used(), self.preparations, settings, self.folder.notes
        )

    def check(self, task: Task) -> None:
        """Raise the problems that one step would meet. Other steps' columns hold stand-ins."""
        with only_checking():
            task.function(**self._arguments(task, self._table_for(task, None)[0]))

    def run(
        self, task: Task, results: Mapping[str, Result], cache: Cache, executor: AnyExecutor
    ) -> Result:
        frame, notes = self._table_for(task, results)
        arguments = self._arguments(task, frame)
        spreads = "executor" in inspect.signature(task.function).parameters
        call = partial(task.function, **arguments, **({"executor": executor} if spreads else {}))
        result, reused = cache.made(call, task.step, arguments)
        if reused:
            self.reused.append(task.name)
        return replace(result, notes=(*result.notes, *notes))

    def _table_for(
        self, task: Task, results: Mapping[str, Result] | None
    ) -> tuple[pd.DataFrame, Sequence[str]]:
        """The rows that a step runs on, with the columns that it borrows, and notes on them."""
        frame = self.table
        if results is not None and task.source is not None:
            passes_on = STEPS[self.plan.steps[task.source]].passes_on
            frame = self._grouped(passes_on(results[task.source])) if passes_on else frame
        borrowed = {f"{name}.{column}": (name, column) for name, column in self.plan.borrowed(task)}
        borrowed = {label: origin for label, origin in borrowed.items() if label not in frame}
        for position, (label, (name, column)) in enumerate(borrowed.items()):
            values = np.random.default_rng(position).uniform(0.1, 0.9, len(frame))
            if results is not None:
                offered = STEPS[self.plan.steps[name]].table(results[name])
                on = [key for key in (self.keys["unit"], self.keys["period"]) if key in offered]
                values = (frame[on].merge(offered, on=on, how="left") if on else offered)[column]
            frame = frame.assign(**{label: np.asarray(values)})
        known = frame[list(borrowed)].notna().all(axis=1)
        notes = (
            [say("This step uses the table from [{source}].", source=task.source)]
            if task.source
            else []
        )
        if not known.all():
            notes.append(
                say(
                    "This step leaves out the {rows} that lack {names}.",
                    rows=counted(int((~known).sum()), "row"),
                    names=listing(borrowed, last="or"),
                )
            )
        return frame if known.all() else frame[known], notes

    def _grouped(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Another step's table, with each unit's latest group if it has dropped that column."""
        unit, group = self.keys["unit"], self.keys["group"]
        if group is None or group in frame:
            return frame
        return frame.join(self.table.groupby(unit)[group].last(), on=unit)

    def _arguments(self, task: Task, frame: pd.DataFrame) -> dict[str, Any]:
        keywords = {
            key: self.folder.read(value) if isinstance(value, FileKeys) else value
            for key, value in task.keywords.items()
        }
        keywords |= {
            k: self.folder.resolved(keywords[k]) for k in STEPS[task.step].paths if k in keywords
        }
        own = inspect.signature(task.function).parameters
        for key in own.keys() & PLACES:
            source = keywords.get(key)
            keywords[key] = (
                read_regions(source, self.data, self.folder, frame) if source else self.regions
            )
            if key == "zones" and isinstance(shapes := keywords[key], Boundaries):
                # A national map may serve a provincial raster.
                found = shapes.positions(frame[self.keys["unit"]].unique())
                found = found[found >= 0]
                keywords[key] = replace(
                    shapes, shapes=shapes.shapes.iloc[found], units=shapes.units[found]
                )
            if keywords[key] is None and own[key].default is inspect.Parameter.empty:
                raise DataError(
                    'This step needs boundaries. In [data], add regions = "map.geojson".'
                )
        parameters = own if task.roles is None else inspect.signature(Panel).parameters
        given: dict[str, Any] = self.keys | {"names": self.data.names}
        supplied = {key: given[key] for key in FROM_DATA if key in parameters and given[key]}
        for key in (parameters.keys() & FROM_DATA) - supplied.keys():
            if parameters[key].default is inspect.Parameter.empty:
                raise DataError(f'{key} is missing from [data]. Name its column: {key} = "...".')
        if task.roles is not None:
            return {"panel": Panel(frame, **supplied, **task.roles)} | keywords
        return ({"frame": frame} if "frame" in own else {}) | supplied | keywords

    def _used(self) -> dict[str, str]:
        """The table's columns that an analysis names, with what each is used as."""
        used: dict[str, str] = {}
        for task in self.plan.tasks:
            for word, key in task.words.items():
                for label in matching(self.table.columns, word):
                    used.setdefault(label, _ROLE_NAMES.get(key, key))
        return {label: role for label, role in used.items() if label not in self.keys.values()}
