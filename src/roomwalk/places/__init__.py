"""From a command to the places that it means: one reader, one ranker and one vocabulary."""
