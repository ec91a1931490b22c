"""The study file: its schema, its steps and the runner."""
