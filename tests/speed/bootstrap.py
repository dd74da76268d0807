"""Times a paired test of right-or-wrong items through the rule, the module and `compare`, beside scipy's bootstrap.

python tests/speed/bootstrap.py [--items N] [--repeats N]

Each takes 10,000 resamples. scipy gets each clip's mean difference, which is its least work for the same interval.
`compare` also reads both submissions from disk and grades them. Times are CPU seconds.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import scipy.stats

from audioeval import compare, load_metric
from audioeval.benchmark import DataRecord
from audioeval.differences import RESAMPLES
from audioeval.items import Row
from audioeval.metrics.rules.bootstrap import paired_difference
from audioeval.metrics.rules.tally import mean
from audioeval.submissions import store
from audioeval.submissions.record import RunRecord


def two_models(items, per_clip):
    """Clips differ in how much they favour the first model, as real ones do."""
    generator, clips = np.random.default_rng(per_clip), np.arange(items) // per_clip
    edge = generator.normal(0.01, 0.1, clips[-1] + 1)[clips]
    return generator.random(items) < 0.6 + edge, generator.random(items) < 0.6, clips


def write_submission(folder, right, clips):
    folder.mkdir()
    data = DataRecord(fingerprint="speed", size=len(right), expected=len(right))
    store.write_record(folder, RunRecord(model=folder.name, benchmark="speed", rules="custom", data=data))
    row = partial(Row, kind="yes_no", question="Does a dog bark?", reference="yes")
    answers = enumerate(zip(right, clips, strict=True))
    store.write_rows(
        folder, (row(id=str(at), clip=str(clip), response="yes" if ok else "no") for at, (ok, clip) in answers)
    )
    return folder


def contenders(folder, first, second, clips):
    """Each one gives its interval's `low` and `high`."""
    module = load_metric("paired_bootstrap")
    columns = {"predictions1": first.tolist(), "predictions2": second.tolist(), "clips": clips.tolist()}
    paths = [write_submission(folder / name, right, clips) for name, right in (("a", first), ("b", second))]

    def by_scipy():
        by_clip = np.bincount(clips, first.astype(float) - second) / np.bincount(clips)
        found = scipy.stats.bootstrap([by_clip], np.mean, n_resamples=RESAMPLES, method="percentile", batch=100, rng=0)
        return found.confidence_interval._asdict()

    return {
        "scipy": by_scipy,
        "rule": lambda: vars(paired_difference(mean(first), mean(second), clips, RESAMPLES)),
        "module": lambda: module.compute(**columns, resamples=RESAMPLES),
        "compare": lambda: compare(*paths)[0],
    }


def timed(work):
    started = time.process_time()
    found = work()
    return time.process_time() - started, found["low"], found["high"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=30_000)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest is reported")
    arguments = parser.parse_args()
    for per_clip in (1, 30):
        print(f"{arguments.items:,} items, {per_clip} a clip")
        with tempfile.TemporaryDirectory() as folder:
            peer_s = None
            for name, work in contenders(Path(folder), *two_models(arguments.items, per_clip)).items():
                seconds, low, high = min(timed(work) for _ in range(arguments.repeats))
                peer_s = peer_s or seconds
                print(f"  {name:8} {seconds:8.3f} s {peer_s / seconds:7.1f}x   [{low:+.4f}, {high:+.4f}]", flush=True)


if __name__ == "__main__":
    main()
