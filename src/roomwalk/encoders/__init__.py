"""Text to vectors. The models that roomwalk uses by default run on NumPy, without torch."""
