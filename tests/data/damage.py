"""Seeded ways to spoil a file."""

import json
import random
import re

_TOKEN = re.compile(rb'"[^"]*"|[\w.+-]+|\{[^{}]*\}|\[[^\[\]]*\]')
_ODD_VALUES = [
    *("", "null", "true", "[]", "{}", "[[]]", "[null]", '{"a": 1}', "0", "-1", "0.5", "1e308"),
    *("NaN", "-Infinity", "1e999", "9" * 30, "9" * 5000, '""', '" "', '"a"', '"."', '"../x"'),
    *('"\\u0000"', '"\\ud800"', '"a\\nb"', '"\\u001b[2J"', '"~nobody/x"', '"1,5"', '"²"', '"{0}"'),
    *("*a", "!!int x", "!!set {}", "2024-13-45", '"', "[" * 300, json.dumps("x" * 300)),
]


def damaged(content, count, seed=0):
    """Two in three keep the syntax and change a value, so as to get past the parser."""
    rng = random.Random(seed)
    tokens = list(_TOKEN.finditer(content))
    values = [each for each in tokens if content[each.end() : each.end() + 1] != b":"]
    inner = list(re.finditer(rb'"[^"]*"(?!:)|-?\d[\d.e-]*', content))
    for _ in range(count):
        if rng.random() < 2 / 3:
            token = rng.choice(rng.choice([values, inner or values]))
            other = (
                rng.choice(_ODD_VALUES).encode() if rng.random() < 0.8 else rng.choice(tokens)[0]
            )
            yield content[: token.start()] + other + content[token.end() :]
        else:
            yield garbled(content, rng)


def garbled(content, rng):
    start = rng.randrange(len(content))
    end = min(len(content), start + rng.choice([1, 2, 8, 60]))
    return rng.choice(
        [
            content[:start],
            content[:start] + content[end:],
            content[:end] + content[start:],
            content[:start] + rng.randbytes(end - start) + content[end:],
            content[:start] + bytes(end - start) + content[end:],
        ]
    )
