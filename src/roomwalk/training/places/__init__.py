"""Fits the reader and the ranker of `roomwalk.places`, on model-written commands and buildings."""
