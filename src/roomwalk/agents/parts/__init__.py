"""What the agents share: their calls to a model, memory, wording, and loading by name."""
