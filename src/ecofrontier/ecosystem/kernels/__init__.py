"""Compiled loops over cells. They have a folder of their own, whose digest keys their cache."""
