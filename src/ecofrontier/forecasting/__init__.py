"""Forecasts of regional series, and the efficiency of planned or forecast rows."""
