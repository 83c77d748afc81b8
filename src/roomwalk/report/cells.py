"""How scores, intervals and differences are written in a table."""

from roomwalk.evaluation.statistics import Difference, Interval

DEVIATION_NOTE = "Mean ± standard deviation over seeds."
_FEWEST_PATHS = 6
"""With fewer, not even a difference on every path could be told from chance."""


def score_cell(value: float | None, deviation: float | None = None) -> str:
    return " ± ".join(f"{number:.2f}" for number in (value, deviation) if number is not None)


def with_interval(mean: float, interval: Interval | None, sign: str = "") -> str:
    bounds = " [{:{sign}.1f}, {:{sign}.1f}]".format(*interval, sign=sign) if interval else ""
    return f"{mean:{sign}.1f}{bounds}"


def signed_interval(difference: Difference) -> str:
    return "{:+.1f} to {:+.1f}".format(*difference.interval) if difference.interval else ""


def noise_verdict(difference: Difference, paths: int) -> str:
    """Empty for a difference that chance does not explain."""
    if not difference.within_noise:
        return ""
    return "too few paths to tell" if paths < _FEWEST_PATHS else "within noise"


def difference_fields(difference: Difference | None, prefix: str = "") -> dict[str, object]:
    """For a CSV file or a DataFrame."""
    low, high = (difference and difference.interval) or (None, None)
    fields: dict[str, object] = {
        "difference": difference and difference.mean,
        "difference_low": low,
        "difference_high": high,
        "p": difference and difference.p,
        "within_noise": difference and difference.within_noise,
    }
    return {prefix + name: value for name, value in fields.items()}
