"""Composite indices, their coordination, and disparities between regions."""
