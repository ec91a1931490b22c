"""The charts of anything learned: its learning curve, and its predictions against the truth."""

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.wording import say
from ecofrontier.report.charts import FAINT, base

MOST_EPOCHS, MOST_POINTS = 400, 3000
_SIDE = 360


def learning_curve(history: pd.DataFrame) -> alt.Chart:
    """The `training` and `validation` RMSE at each `epoch`, on a logarithmic axis."""
    shown = np.unique(np.geomspace(1, len(history), MOST_EPOCHS).round().astype(int)) - 1
    history = history.iloc[shown] if len(history) > MOST_EPOCHS else history
    lines = history.melt("epoch", ["training", "validation"], "split", "error")
    lines = lines[lines["error"] > 0]
    legend = alt.Legend() if lines["split"].nunique() > 1 else None
    logarithmic = alt.Scale(type="log", nice=False, padding=10)
    chart = base(lines, height=240).mark_line(strokeWidth=2)
    return chart.encode(
        x=alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1, format=",d", tickCount=8)),
        y=alt.Y("error:Q", title="Root mean squared error (log scale)", scale=logarithmic),
        color=alt.Color("split:N", title=None, legend=legend),
        tooltip=["split:N", "epoch:Q", alt.Tooltip("error:Q", format=".4~g")],
    )


def predicted_against_actual(frame: pd.DataFrame, title: str) -> alt.LayerChart:
    """A dot at `actual` and `predicted` for each `label`, coloured by `split`, over the diagonal.

    `title` names the quantity. Of many rows it draws a sample, with the worst predictions in it.
    """
    frame = frame[["actual", "predicted", "split", "label"]].dropna(subset=["actual", "predicted"])
    splits = frame["split"].unique().tolist()
    if len(frame) > MOST_POINTS:
        misses = (frame["actual"] - frame["predicted"]).abs().to_numpy()
        sample = np.random.default_rng(0).choice(len(frame), MOST_POINTS - 100, replace=False)
        frame = frame.iloc[np.union1d(sample, np.argsort(misses)[-100:])]
    values = frame[["actual", "predicted"]].to_numpy(dtype=float)
    margin = 0.04 * (np.ptp(values) or 1.0)
    ends = [float(values.min() - margin), float(values.max() + margin)]
    scale, axis = alt.Scale(domain=ends, nice=False, zero=False), alt.Axis(tickCount=6)
    place = {
        "x": alt.X("actual:Q", title=say("{name}, actual", name=title), scale=scale, axis=axis),
        "y": alt.Y(
            "predicted:Q", title=say("{name}, predicted", name=title), scale=scale, axis=axis
        ),
    }
    diagonal = base(pd.DataFrame({"actual": ends, "predicted": ends}), _SIDE, _SIDE)
    legend = alt.Legend() if len(splits) > 1 else None
    dots = base(frame, _SIDE, _SIDE).mark_circle(size=50 if len(frame) < 200 else 20, opacity=0.75)
    numbers = [alt.Tooltip(f"{name}:Q", format=",.4~r") for name in ("actual", "predicted")]
    return alt.LayerChart(
        layer=[
            diagonal.mark_line(color=FAINT, strokeDash=[4, 3], strokeWidth=1).encode(**place),
            dots.encode(
                **place,
                color=alt.Color("split:N", title=None, sort=splits, legend=legend),
                tooltip=["label:N", "split:N", *numbers],
            ),
        ]
    )
