"""The episode loop, the runner, the run folder, metrics and their intervals."""
