"""Loading models from the Hugging Face hub or from a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from roomwalk.errors import InputError, first_line


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Wrap `from_pretrained` calls: they stay quiet, and a failure becomes one line."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    from huggingface_hub.utils import enable_progress_bars
    from transformers.utils import logging

    logging.set_verbosity_error()
    # Keeps the hub's download bars, which matter, and drops the bar for reading weights.
    logging.disable_progress_bar()
    if not os.environ.get("HF_HUB_DISABLE_PROGRESS_BARS"):
        enable_progress_bars()
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise InputError(
            f"The model {name!r} could not be loaded ({first_line(error)}). "
            "Check its name and the network, or give the path of a local copy."
        ) from None
