"""The vision models. All but `served` import heavy libraries, so import them when needed."""
