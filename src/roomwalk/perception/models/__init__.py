"""The vision models behind perception. Each module imports its libraries at the top."""
