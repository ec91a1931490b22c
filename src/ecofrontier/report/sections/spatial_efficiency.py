"""The section on `spatial_efficiency`."""

import pandas as pd

from ecofrontier.data.errors import listing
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
    findings = [
        f"Compared only with the {result.settings['neighbours']} regions most tied to them, units "
        f"score {last['value'].mean():.3f} on average{when}, against {last['pooled'].mean():.3f} "
        "when compared with all."
    ]
    if len(gains):
        named = listing(
            f"{a} (+{b:.3f})" for a, b in zip(gains["label"], gains["change"], strict=True)
        )
        findings.append(f"The scores that rise most are those of {named}.")
    findings.append(
        f"In a region's mass, {heaviest['factor']} counts most ({heaviest['weight']:.0%})."
    )
    partners = links[links["order"] <= 3].groupby("label")["other"].agg(", ".join)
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
                f"Lines lead to the {_DRAWN} regions that pull hardest on each. Colour is mass.",
                links=links.loc[links["order"] <= _DRAWN, ["label", "other"]].to_numpy().tolist(),
            ),
            scores.map_of(
                rows.assign(value=rows["change"]),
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
                f"Scores among neighbours and among all{when}",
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
