"""Training the scout."""
