"""Getting R2R: where it lives, downloading it, and unpacking it."""
