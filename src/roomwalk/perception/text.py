"""Small rules for the text that perception writes."""


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}." if text else ""


def shortened(text: str, longest: int) -> str:
    """One line of at most `longest` characters."""
    text = " ".join(text.split())
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
