"""What surrounds a model's work in every command that runs one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from audioeval.cli.terminal import progress_bars
from audioeval.metrics.rules.errors import RunStopped

_VERBOSITY = "TRANSFORMERS_VERBOSITY"


@contextmanager
def model_work(
    after_interrupt: str = "All that was finished is saved, and the same command resumes.",
) -> Iterator[Callable[[str, int, int], None]]:
    """Give the function that reports progress, keep transformers quiet, and turn Ctrl-C into a short message."""
    try:
        with _quiet_transformers(), progress_bars() as progress:
            yield progress
    except KeyboardInterrupt:
        raise RunStopped(f"Interrupted. {after_interrupt}") from None


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Without its warnings and its bars for loading weights, unless the user has set a verbosity. Downloads still show.

    Importing transformers takes seconds, so this works through the two settings that it reads when it is imported.
    """
    with ExitStack() as stack:
        if _VERBOSITY not in os.environ and "transformers" not in sys.modules:
            from huggingface_hub import utils

            os.environ[_VERBOSITY] = "error"
            stack.callback(os.environ.pop, _VERBOSITY)
            if "HF_HUB_DISABLE_PROGRESS_BARS" not in os.environ:
                utils.disable_progress_bars()
                utils.enable_progress_bars("huggingface_hub")
                stack.callback(utils.enable_progress_bars)
        yield
