"""The section on `three_stage`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import say
from ecofrontier.inference.significance import STARS, stars
from ecofrontier.inference.three_stage import LEVEL, ThreeStage, rank_correlation
from ecofrontier.report import charts, scores
from ecofrontier.report.regressions import coefficient_text, p_text
from ecofrontier.report.section import Figure, Map, Section, Table

_TERMS = {"intercept": "Intercept", "sigma_squared": "σ²", "gamma": "γ"}
_STATUSES = {"converged": "regular", "no noise": "at γ = 1", "no inefficiency": "at γ = 0"}
_PARTS = {"technical": "TE", "pure": "PTE", "scale": "SE"}
_DARKER = "Darker is more efficient."
_SIZE_SHIFT = 0.1  # a rise in the scores' rank correlation with size that a reader should know of


def section(result: ThreeStage) -> Section:
    keys, (first, third) = result.panel.keys, result.stages
    columns = {
        f"{part}_{when}": result.scores[f"{part}_{when}"]
        for part in (*_PARTS, "rank")
        for when in ("before", "after")
    }
    rows = scores.observations(
        keys, before=first.summary_scores, after=third.summary_scores, **columns
    )
    last = scores.latest(rows, keys)
    findings, blocks = [_verdict(result)], list[Figure | Map | Table]()
    if result.adjustment != "none":
        findings += [_change(result, last), *_directions(result), *_movers(result, last)]
        findings += _size(result)
        blocks += [_shifts(result, last), *_maps(result, rows)]
    else:
        ranked = rows.assign(value=rows["before"])
        blocks.append(scores.ranking_figure(ranked, keys, "Score", "The scores of stage one."))
        blocks.append(scores.map_of(ranked, keys, "Scores by region", _DARKER))
    if len(result.regressions):
        blocks += [_frontiers(result), _slopes(result)]
    return Section("Three-stage DEA", findings, [*blocks, _units(result, last)])


def _verdict(result: ThreeStage) -> str:
    names = listing(result.least_squares["term"].unique())
    if not names:
        return "No row has any slack, so there is nothing for the environment to explain."
    parts = {"names": names, "p": p_text(result.environment_p_value)}
    sentence = say(
        "The environment ({names}) has no significant effect on the slacks ({p})", **parts
    )
    if result.environment_p_value < LEVEL:
        sentence = say("The environment ({names}) explains part of the slacks ({p})", **parts)
    if result.adjustment == "none":
        return sentence + ", so the scores are left as they were."
    if result.form == "logs":
        return sentence + ". Its effect is taken out in proportion to what each unit uses."
    return sentence + ". Its effect is taken out as an amount added to what each unit uses."


def _change(result: ThreeStage, last: pd.DataFrame) -> str:
    agreement = rank_correlation(last["before"], last["after"])
    sentence = say(
        "With all units in the same environment, the mean score{when} goes from "
        "{before:.3f} to {after:.3f}.",
        when=scores.in_latest(result.panel.keys),
        before=last["before"].mean(),
        after=last["after"].mean(),
    )
    if pd.isna(agreement):
        return sentence
    return sentence + say(" The two rankings correlate at {r:.2f}.", r=agreement)


def _directions(result: ThreeStage) -> list[str]:
    table = result.regressions if result.estimator == "frontier" else result.least_squares
    clear = table[(table["p_value"] < LEVEL) & (table["term"] != "intercept")]
    found: list[str] = [
        say(
            "Higher {term} goes with {slack} in {names} (p < {level}).",
            term=term,
            slack="more slack" if more else "less slack",
            names=listing(part["variable"]),
            level=LEVEL,
        )
        for (term, more), part in clear.groupby(["term", clear["estimate"] > 0], sort=False)
    ]
    if found and result.form != "logs":
        found[-1] += " These slacks are amounts, so whatever goes with size also goes with them."
    return found


def _movers(result: ThreeStage, last: pd.DataFrame) -> list[str]:
    ranked = last.dropna(subset=["rank_before", "rank_after"])
    gain = (ranked["rank_before"] - ranked["rank_after"]).astype(float)
    moves = [
        say(
            "{unit} {moves}, from rank {before:.0f} to {after:.0f}",
            unit=row["label"],
            moves=verb,
            before=row["rank_before"],
            after=row["rank_after"],
        )
        for verb, change in (("rises most", gain), ("falls most", -gain))
        if change.max() > 0
        for row in [ranked.loc[change.idxmax()]]
    ]
    if len(moves) == 2:
        return [say("{rise}; {fall}.", rise=moves[0], fall=moves[1])]
    return [say("{move}.", move=move) for move in moves]


def _size(result: ThreeStage) -> list[str]:
    return [
        say(
            "The scores' rank correlation with size ({output}) is {before:z.2f} before and "
            "{after:z.2f} after.",
            output=row.output,
            before=row.before,
            after=row.after,
        )
        + " The adjustment favours large units."
        * bool(row.after > max(row.before, 0) + _SIZE_SHIFT)
        for row in result.size.dropna().head(1).itertuples()
    ]


def _shifts(result: ThreeStage, last: pd.DataFrame) -> Figure:
    shown = last[["label", "before", "after"]].dropna()
    extent = charts.ranking_extent(len(shown))
    shown = shown.sort_values(["after", "before"], ascending=False, kind="stable")
    if len(shown) > charts.MOST_RANKED:
        half = charts.MOST_RANKED // 2
        gap = pd.DataFrame({"label": [say("… {count:,} more …", count=len(shown) - 2 * half)]})
        shown = pd.concat([shown.head(half), gap, shown.tail(half)])
    height = 17 * len(shown)
    y = alt.Y(
        "label:N",
        title=None,
        scale={"domain": list(shown["label"])},
        axis={"ticks": False, "labelPadding": 6},
    )
    links = charts.base(shown, height).mark_rule(color=charts.FAINT)
    stages = {"before": "Before adjustment", "after": "After adjustment"}
    points = shown.rename(columns=stages).melt("label").dropna()
    colours = alt.Scale(domain=list(stages.values()), range=[charts.COLOURS[1], charts.COLOURS[0]])
    dots = (
        charts.base(points, height)
        .mark_circle(size=70, opacity=1)
        .encode(
            x=alt.X("value:Q", title="Score", scale={"zero": False}, axis={"tickCount": 8}),
            y=y,
            color=alt.Color("variable:N", title=None, scale=colours),
            tooltip=["label:N", "variable:N", alt.Tooltip("value:Q", format=".3f")],
        )
    )
    return Figure(
        "shifts",
        say("Scores before and after adjustment{when}", when=scores.in_latest(result.panel.keys)),
        alt.layer(links.encode(x="before:Q", x2="after:Q", y=y), dots),
        say(
            "A unit that moves right was held back by its environment, and one that moves "
            "left was helped by it. One dot means no change."
        )
        + extent,
    )


def _maps(result: ThreeStage, rows: pd.DataFrame) -> list[Map]:
    keys = result.panel.keys
    return [
        scores.map_of(rows.assign(value=rows["after"]), keys, "Adjusted scores by region", _DARKER),
        scores.map_of(
            rows.assign(value=rows["after"] - rows["before"]),
            keys,
            "Change in score from the adjustment",
            "The score after less the score before. It is positive where the environment held a "
            "unit back.",
            "change_map",
            centre=0.0,
        ),
    ]


def _side_by_side(table: pd.DataFrame, more: dict[str, pd.Series]) -> pd.DataFrame:
    """A row for each term and then for each of `more`, and a column for each slack."""
    numbers = table[["estimate", "std_error", "p_value"]].to_numpy()
    cells = table.assign(text=[coefficient_text(*row) for row in numbers])
    columns = {}
    for name, part in cells.groupby("variable", sort=False):
        columns[say("Slack in {name}", name=name)] = [
            *part["text"],
            *(row[name] for row in more.values()),
        ]
        terms = [*part["term"].replace(_TERMS), *more]
    return pd.DataFrame({"Term": terms} | columns)


def _slack_words(result: ThreeStage) -> str:
    return "ln(actual / target)" if result.form == "logs" else "actual less target"


def _use(result: ThreeStage, estimator: str) -> str:
    used = result.adjustment != "none" and result.estimator == estimator
    return " (used for the adjustment)" * used


def _frontiers(result: ThreeStage) -> Table:
    fits = result.decisions.set_index("variable")
    more = {
        "Log-likelihood": fits["loglik"].map("{:,.2f}".format),
        "LR test of γ = 0": fits["lr"].map("{:,.2f}".format) + fits["lr_p_value"].map(stars),
        "Kind of maximum": fits["status"].replace(_STATUSES),
    }
    table = result.regressions
    slopes = table[~table["term"].isin(list(_TERMS))]
    flat = (slopes["estimate"] == 0).groupby(slopes["variable"]).all().any()
    zeros = " Zeros mean a frontier that rests on rows without slack, not an absence of effect."
    return Table(
        say("Stage two: stochastic frontiers of the slacks") + _use(result, "frontier"),
        _side_by_side(result.regressions, more),
        say(
            "A slack is {slack}, so a positive coefficient means more waste. {rows:,} rows. "
            "Standard errors, in brackets, are clustered by unit; at γ = 1 none is valid. "
            "{stars} The LR test is about one-sided error, and is usually significant even "
            "when the environment is irrelevant: the next table tests that.",
            slack=_slack_words(result),
            rows=len(result.panel),
            stars=STARS,
        )
        + zeros * bool(flat),
    )


def _slopes(result: ThreeStage) -> Table:
    joint = result.decisions.set_index("variable")["environment_p_value"].map(p_text)
    periods = " Each period has its own intercept." * (len(result.panel.keys.periods) > 1)
    return Table(
        say("Stage two: least squares") + _use(result, "least-squares"),
        _side_by_side(result.least_squares, {"Joint test": joint}),
        say(
            "The same slacks.{periods} Standard errors come from leaving out each unit in "
            "turn. {stars} The joint test is always on ln(actual / target), which does not "
            "grow with size.",
            periods=periods,
            stars=STARS,
        ),
    )


def _units(result: ThreeStage, last: pd.DataFrame) -> Table:
    stages = ("before",) if result.adjustment == "none" else ("before", "after")
    names = {"rank_": "Rank", "": "Score"} | {f"{part}_": name for part, name in _PARTS.items()}
    if result.settings["rts"] in ("crs", "vrs") and not result.settings["super_efficiency"]:
        del names[""]  # it is TE or PTE
    columns = {
        f"{name} {when}" if len(stages) > 1 else name: last[prefix + when]
        for prefix, name in names.items()
        for when in stages
    }
    frame = pd.DataFrame({"Unit": last["label"]} | columns)
    basis = "the score" if "" in names else "TE" if result.settings["rts"] == "crs" else "PTE"
    return Table(
        say("Every unit's scores{when}", when=scores.in_latest(result.panel.keys)),
        frame.sort_values(list(columns)[len(stages) - 1], kind="stable"),
        say(
            "Technical efficiency (TE, constant returns) is pure technical efficiency (PTE, "
            "variable returns) times scale efficiency (SE). Ranks follow {basis}.",
            basis=basis,
        ),
        {name: ".0f" if name.startswith("Rank") else ".3f" for name in columns},
    )
