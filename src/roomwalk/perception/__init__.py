"""From pictures to observations: views, captions, objects, distances and visual answers."""
