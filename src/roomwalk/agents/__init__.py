"""One file for each agent, and `base.py` for their contract with the runner."""
