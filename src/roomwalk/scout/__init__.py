"""The scout: a small learned navigator that needs no LLM. docs/scout.md is its model card."""
