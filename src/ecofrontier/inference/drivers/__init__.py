"""`drivers`: which factors go with higher scores."""

from ecofrontier.inference.drivers.comparison import Drivers, drivers

__all__ = ["Drivers", "drivers"]
