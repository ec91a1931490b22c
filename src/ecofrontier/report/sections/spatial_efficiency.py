"""The section on `spatial_efficiency`."""

import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import say
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table, label_text
from ecofrontier.spatial.spatial_efficiency import SpatialEfficiency

_DRAWN = 2  # links for each region


def section(result: SpatialEfficiency) -> Section:
    keys, table = result.panel.keys, result.scores
    rows = scores.observations(
        keys, value=table["summary_score"], pooled=table["pooled_score"], change=table["change"]
    )
    last, when = scores.latest(rows, keys).dropna(subset="change"), scores.in_latest(keys)
    links = result.links.assign(
        label=result.links[keys.unit].map(label_text),
        other=result.links["neighbour"].map(label_text),
    )
    heaviest = result.weights.loc[result.weights["weight"].idxmax()]
    gains = last[last["change"] > 1e-6].nlargest(3, "change")
    findings: list[str] = [
        say(
            "Compared only with the {count} regions most tied to them, units score "
            "{near:.3f} on average{when}, against {pooled:.3f} when compared with all.",
            count=result.settings["neighbours"],
            near=last["value"].mean(),
            when=when,
            pooled=last["pooled"].mean(),
        )
    ]
    if len(gains):
        named = listing(
            say("{name} (+{gain:.3f})", name=a, gain=b)
            for a, b in zip(gains["label"], gains["change"], strict=True)
        )
        findings.append(say("The scores that rise most are those of {named}.", named=named))
    findings.append(
        say(
            "In a region's mass, {factor} counts most ({weight:.0%}).",
            factor=heaviest["factor"],
            weight=heaviest["weight"],
        )
    )
    partners = links[links["order"] <= 3].groupby("label")["other"].agg(listing)
    shown = {
        "Unit": last["label"],
        "Among neighbours": last["value"],
        "Among all": last["pooled"],
        "Change": last["change"],
    }
    masses = links.drop_duplicates("label").assign(period="", value=lambda frame: frame["mass"])
    weights = result.weights.rename(columns={"factor": "label", "weight": "value"})
    return Section(
        "Spatial efficiency",
        findings,
        [
            Map(
                "links",
                "Each region's strongest ties",
                masses[["label", "period", "value"]],
                [""],
                say(
                    "Lines lead to the {count} regions that pull hardest on each. Colour is mass.",
                    count=_DRAWN,
                ),
                links=links.loc[links["order"] <= _DRAWN, ["label", "other"]].to_numpy().tolist(),
            ),
            scores.map_of(
                rows.assign(value=rows["change"].round(9)),
                keys,
                "The rise in score among neighbours",
                "A large rise marks a region whose whole neighbourhood lags.",
            ),
            scores.ranking_figure(
                rows,
                keys,
                "Score among neighbours",
                "1 is best practice among a region's own neighbours.",
            ),
            Table(
                say("Scores among neighbours and among all{when}", when=when),
                pd.DataFrame(shown | {"Strongest ties": last["label"].map(partners)}).sort_values(
                    "Change", ascending=False
                ),
                formats={"Among neighbours": ".3f", "Among all": ".3f", "Change": "+z.3f"},
            ),
            Figure(
                "weights",
                "The factors' weights in a region's mass",
                charts.bars(weights, "Weight", ".0%"),
                "In proportion to each one's q: the share of the scores' variance it explains.",
            ),
        ],
    )
