"""Readers for the files that users bring. Each refuses bad input with one line."""
