"""Agents, and the parts that the named ones are presets of."""
