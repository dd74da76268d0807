"""`audioeval demo`."""

from audioeval.cli import flags
from audioeval.cli.run import run_with_progress

CASCADE = "cascade:openai/whisper-tiny+google/flan-t5-small"


def demo(out: flags.Out = flags.RESULTS, as_json: flags.Json = False) -> None:
    """Run a small real model on a spoken benchmark. It runs with and without sound, beside a baseline."""
    from audioeval.cli.report import report

    results = [
        *run_with_progress(CASCADE, ["demo"], out=out, control="silence"),
        *run_with_progress("baseline:first", ["demo"], out=out),
    ]
    report(results, as_json)
