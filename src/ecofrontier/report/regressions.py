"""Coefficients as journals print them."""

from collections.abc import Sequence

import numpy as np

from ecofrontier.data.wording import say
from ecofrontier.inference.significance import stars
from ecofrontier.report.section import number_text


def coefficient_text(estimate: float, error: float, p_value: float) -> str:
    """An estimate with its stars, and its standard error in brackets.

    >>> coefficient_text(0.5, 0.21, 0.02), coefficient_text(1.0, np.nan, np.nan)
    ('0.5** (0.21)', '1')
    """
    bracket = "" if np.isnan(error) else f" ({number_text(float(f'{error:.3g}'))})"
    return f"{number_text(estimate)}{stars(p_value)}{bracket}"


def both(clauses: Sequence[str]) -> str:
    """Two clauses as one, or the only one, or nothing."""
    if len(clauses) == 2:
        return say("{first}, and {second}", first=clauses[0], second=clauses[1])
    return clauses[0] if clauses else ""


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
