"""Boundaries, and the one builder of graphs between regions."""
