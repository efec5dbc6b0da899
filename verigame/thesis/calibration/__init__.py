"""Forecasts and calibration (chapter 3, sections 5.2 and 7.1)."""
