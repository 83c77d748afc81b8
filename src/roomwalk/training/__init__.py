"""Fits the small learned parts, and builds exemplars."""
