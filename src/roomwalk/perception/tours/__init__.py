"""From the forms in which people describe a building to one `Tour`."""
