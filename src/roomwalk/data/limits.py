"""The most that roomwalk accepts. Each is well above real use; docs/data.md gives the margins."""

MOST_FILE_BYTES = 2 * 10**9
"""Of a data file, after gzip."""
MOST_YAML_CHARACTERS = 2 * 10**6
MOST_YAML_VALUES = 100_000
"""With aliases written out."""
MOST_NESTING = 50
MOST_NAME_CHARACTERS = 200
MOST_INSTRUCTION_CHARACTERS = 20_000
MOST_VIEWPOINTS = 5000
"""In one building."""
MOST_REFERENCE_VIEWPOINTS = 1000
MOST_WALKED_VIEWPOINTS = 10_000
MOST_METRES = 1e7
"""From a building's origin."""
MOST_ARCHIVE_BYTES = 10 * 10**9
"""Of one download, and of what is unpacked from one archive."""
MOST_ARCHIVE_FILES = 500_000
