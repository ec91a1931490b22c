"""The stars that journals put on a coefficient."""

STARS = "Stars mark p below 0.01 (***), 0.05 (**) and 0.1 (*)."


def stars(p_value: float) -> str:
    return "*" * sum(bool(p_value < level) for level in (0.1, 0.05, 0.01))
