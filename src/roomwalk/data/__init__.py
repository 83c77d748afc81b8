"""From files to buildings and episodes: formats, benchmarks, fetching and checking."""
