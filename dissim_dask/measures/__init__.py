"""Ways to compare two objects, each computing a tile at a time."""
