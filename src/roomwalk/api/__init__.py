"""The functions behind the commands. `roomwalk` itself exports the public ones."""
