"""The section on a fitted `NetworkRegressor`."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import say
from ecofrontier.neural.regressor import NetworkRegressor
from ecofrontier.report.learning import learning_curve, predicted_against_actual
from ecofrontier.report.section import Figure, Section, number_text


def section(estimator: NetworkRegressor) -> Section:
    check_is_fitted(estimator)
    rows = estimator.fitted_
    rows["label"] = [say("Row {number}", number=row + 1) for row in range(len(rows))]
    mean = rows.loc[rows["split"] == "training", "actual"].mean()
    findings: list[str] = [
        say(
            "On {rows}, the root mean squared error is {network}, against {mean} for the training "
            "mean.",
            rows=counted(len(part), f"{split} row"),
            network=number_text(np.sqrt(((part["actual"] - part["predicted"]) ** 2).mean())),
            mean=number_text(np.sqrt(((part["actual"] - mean) ** 2).mean())),
        )
        for split, part in rows.groupby("split")
    ]
    if not estimator.converged_:
        findings.append("Training reached its limit of epochs before it converged.")
    return Section(
        title="Network",
        findings=findings,
        blocks=[
            Figure(
                "predicted",
                "Predicted against actual",
                predicted_against_actual(rows, "Target"),
                "A perfect prediction lies on the diagonal. Training rows flatter a model.",
            ),
            Figure(
                "learning",
                "Learning curve",
                learning_curve(estimator.history_),
                "The error after each epoch of the best start.",
            ),
        ],
    )
