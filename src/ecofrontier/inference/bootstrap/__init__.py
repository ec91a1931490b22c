"""`bootstrap`: how far scores and productivity indices can be trusted."""

from ecofrontier.inference.bootstrap.method import Bootstrap, bootstrap

__all__ = ["Bootstrap", "bootstrap"]
