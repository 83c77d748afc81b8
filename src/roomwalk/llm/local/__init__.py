"""The `hf/` back end: a transformers model in this process."""
