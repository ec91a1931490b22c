"""The neural frontier: the best attainable output for any inputs, and scores against it."""

from ecofrontier.neural.frontier.model import FrontierModel
from ecofrontier.neural.frontier.scoring import NeuralFrontier, neural_frontier

__all__ = ["FrontierModel", "NeuralFrontier", "neural_frontier"]
