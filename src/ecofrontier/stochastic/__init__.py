"""Stochastic frontiers."""
