"""The section on `Forecast.explain`."""

import pandas as pd

from ecofrontier.data.wording import say
from ecofrontier.forecasting.explanation import ForecastExplanation
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Section, Table, label_text, number_text


def section(result: ForecastExplanation) -> Section:
    def amount(value: float) -> str:
        if result.relative:
            return say("{points:z.2f} log points", points=100 * value)
        return number_text(value)

    findings: list[str] = [
        say(
            "The forecast change in {variable} for {unit} is {change}, of which {shared} is "
            "shared with the whole panel.",
            variable=result.settings["variable"],
            unit=label_text(result.settings["unit"]),
            change=amount(result.change),
            shared=amount(result.shared),
        )
    ]
    findings += [
        say(
            "Hiding the {count} strongest {hidden} in turn moves it by {explained} in all, and "
            "hiding as many at random by {random}.",
            count=count,
            hidden=hidden,
            explained=amount(explained),
            random=amount(random),
        )
        for hidden, count, explained, random in result.fidelity.itertuples(index=False)
        if count
    ]
    top = result.drivers.head(12)
    labels = [f"{label_text(unit)}: {name}" for unit, name in top.iloc[:, :2].to_numpy()]
    bars = pd.DataFrame({"label": labels, "value": top["contribution"] * 100**result.relative})
    chart = charts.bars(bars, "Log points (about per cent)" if result.relative else "Contribution")
    reading = (
        "Each bar is what one series adds to the forecast. That describes the model, not causes."
    )
    blocks: list[Figure | Table] = [Figure("drivers", "What drove the forecast", chart, reading)]
    if len(result.links):
        reading = "A mask near 1 marks a tie whose loss would move the network's forecast most."
        headers = {"one": "Unit", "other": "Tied to", "mask": "Weight in the mask"}
        ties = result.links.astype({"one": str, "other": str}).rename(columns=headers)
        blocks.append(Table("The ties that mattered", ties, reading, {headers["mask"]: ".2f"}))
    return Section("Explanation of a forecast", findings, blocks)
