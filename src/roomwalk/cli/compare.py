"""`roomwalk compare`"""


def compare() -> None: ...
