"""`roomwalk report`"""


def report() -> None: ...
