"""The section on `Forecast.explain`."""

import pandas as pd

from ecofrontier.forecasting.explanation import ForecastExplanation
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Section, Table, label_text, number_text


def section(result: ForecastExplanation) -> Section:
    def amount(value: float) -> str:
        return f"{100 * value:z.2f} log points" if result.relative else number_text(value)

    findings = [
        f"The forecast change in {result.settings['variable']} for "
        f"{label_text(result.settings['unit'])} is {amount(result.change)}, of which "
        f"{amount(result.shared)} is shared with the whole panel."
    ]
    findings += [
        f"Hiding the {count} strongest {hidden} in turn moves it by {amount(explained)} in all, "
        f"and hiding as many at random by {amount(random)}."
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
        ties = result.links.rename(columns=str.capitalize).astype({"One": str, "Other": str})
        blocks.append(Table("The ties that mattered", ties, reading, {"Mask": ".2f"}))
    return Section("Explanation of a forecast", findings, blocks)
