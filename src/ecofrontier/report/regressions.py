"""Coefficients as journals print them."""

import numpy as np

from ecofrontier.report.section import number_text

STARS = "Stars mark p below 0.01 (***), 0.05 (**) and 0.1 (*)."


def stars(p_value: float) -> str:
    return "*" * sum(bool(p_value < level) for level in (0.1, 0.05, 0.01))


def coefficient_text(estimate: float, error: float, p_value: float) -> str:
    """An estimate with its stars, and its standard error in brackets.

    >>> coefficient_text(0.5, 0.21, 0.02), coefficient_text(1.0, np.nan, np.nan)
    ('0.5** (0.21)', '1')
    """
    bracket = "" if np.isnan(error) else f" ({number_text(float(f'{error:.3g}'))})"
    return f"{number_text(estimate)}{stars(p_value)}{bracket}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
