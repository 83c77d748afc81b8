"""Buildings, episodes, and what an agent observes in them."""
