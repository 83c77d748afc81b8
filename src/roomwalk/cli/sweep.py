"""`roomwalk sweep`"""


def sweep() -> None: ...
