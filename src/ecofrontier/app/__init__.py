"""The browser app: a thin layer over the study file."""
