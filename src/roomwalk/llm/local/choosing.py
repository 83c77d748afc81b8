"""Asking a local model which option it takes, and reading the answer from its probabilities.

Straight after "Action:" a small model often wants to write "Walk" or "Stop". So every option gets
a letter, the stop included, and the letter is asked for in a short turn of its own.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from string import ascii_uppercase
from typing import Any

import torch
from torch import Tensor

from roomwalk.llm.chat import FINISHED, Message

_LETTER = re.compile(r"[A-Z]\d*")
_STOP = re.compile(rf"^{FINISHED}(?=\) )", re.MULTILINE)
# What follows a letter that stands alone, as in "B)" or "B." but not "Enter", "A door" or "I'll".
_AFTER_A_LETTER = re.compile(r"\s*[\n.,:;()*]|\s+[-\u2013\u2014]")


def assign_letters(choices: Sequence[str]) -> dict[str, str]:
    """The letter of each choice. One that is a letter keeps it, and the others take free ones."""
    letters = (f"{letter}{lap}" for lap in chain([""], count(2)) for letter in ascii_uppercase)
    free = (letter for letter in letters if letter not in choices)
    return {choice: choice if _LETTER.fullmatch(choice) else next(free) for choice in choices}


def ask_for_a_letter(
    messages: Sequence[Message], letters: Mapping[str, str]
) -> tuple[list[Message], str]:
    """The messages with the stop under its letter, and the question that asks for a letter.

    Where the prompt lists the stop, it is lettered there, since naming it again in the question
    draws a small model to it. The question lists the options only if some are still unlettered.
    """
    messages = list(messages)
    unlettered = [choice for choice, letter in letters.items() if choice != letter]
    listing = [index for index, message in enumerate(messages) if _STOP.search(message.text)]
    if listing and FINISHED in unlettered:
        last = messages[listing[-1]]
        messages[listing[-1]] = replace(last, text=_STOP.sub(letters[FINISHED], last.text))
        unlettered.remove(FINISHED)
    if not unlettered:
        return messages, "Which option do you choose? Answer with its letter only."
    meanings = {letter: f"option {letter}" for letter in letters.values()}
    meanings |= {letters[name]: "stop here" if name == FINISHED else name for name in unlettered}
    options = "".join(f"{letter}) {meaning}\n" for letter, meaning in meanings.items())
    return messages, f"Which option do you choose?\n{options}Answer with its letter only."


def tokens_that_end_a_letter(tokenizer: Any, end_tokens: Sequence[int]) -> Tensor:
    texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    marks = {token for token, text in enumerate(texts) if _AFTER_A_LETTER.match(text)}
    return torch.tensor(sorted(marks.union(end_tokens)))


def answer_log_probabilities(
    logits: Tensor, answers: Sequence[Sequence[int]], endings: Tensor
) -> Tensor:
    """For each answer, the log-probability that the model writes it and then one of `endings`.

    `logits` has a row after the question, and then one after each token of each answer.
    """
    rows = logits.log_softmax(1)
    ending = rows[:, endings[endings < rows.shape[1]].to(rows.device)].logsumexp(1)
    scores, start = [], 1
    for answer in answers:
        end = start + len(answer)
        scores.append(rows[[0, *range(start, end - 1)], list(answer)].sum() + ending[end - 1])
        start = end
    return torch.stack(scores)
