"""Time BLEU and chrF with their intervals beside sacreBLEU's own, and `download` beside one file at a time.

PYTHONPATH=tests python tests/speed/tasks.py
"""

import random
import tempfile
import time
from functools import partial
from itertools import accumulate

import pytest
from sacrebleu.metrics import BLEU, CHRF

from audioeval import download, load_benchmark
from audioeval.items import Row
from audioeval.metrics.rules.bootstrap import clip_codes, estimate
from audioeval.tasks.metrics import grade_with_metric, metric_scoring
from support.hub import Handler, point_clients_at, serve_hub
from support.layouts.building import clip_bytes, csv_bytes

LATENCY_S, CLIPS = 0.05, 100


def timed(work, *arguments, clock=time.process_time):
    start = clock()
    work(*arguments)
    return clock() - start


def translations(size, seed):
    """Sentences of common and rare words, with capitals, commas and a full stop."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghijklmnop", k=draw.randint(2, 9))) for _ in range(20_000)]
    pick = partial(draw.choices, words, cum_weights=list(accumulate(1 / rank for rank in range(1, len(words) + 1))))
    references = [pick(k=draw.randint(5, 15)) for _ in range(size)]
    responses = [[word if draw.random() < 0.7 else pick()[0] for word in text] for text in references]

    def written(text):
        return " ".join(word + "," * (draw.random() < 0.05) for word in text).capitalize() + "."

    return [list(map(written, side)) for side in (responses, references)]


def our_score(name, responses, references):
    rows = [
        Row(id=str(n), clip=str(n), kind="open", question="", reference=reference, response=response)
        for n, (response, reference) in enumerate(zip(responses, references, strict=True))
    ]
    estimate(grade_with_metric(metric_scoring(name, {}), rows, None).tallies[name], clip_codes(range(len(rows))))


def their_score(metric, responses, references):
    metric().corpus_score(responses, [references], n_bootstrap=1000)


def time_scores():
    for name, metric in (("bleu", BLEU), ("chrf", CHRF)):
        for size in (500, 15_000):
            # Other sentences for each, since the tokenizer remembers those that it has seen.
            ours = timed(our_score, name, *translations(size, size))
            theirs = timed(their_score, metric, *translations(size, size + 1))
            print(f"{name}, {size:,} items: {ours:.3f} s of CPU, sacreBLEU {theirs:.3f} s ({theirs / ours:.1f}x)")


def one_at_a_time(name):
    for item in load_benchmark(name):
        item.clips[0].read()


def time_download():
    rows = [{"file_name": f"{n}.wav", "question": "Is it loud?", "answer": "yes"} for n in range(CLIPS)]
    files = {"metadata.csv": csv_bytes(rows)} | {f"{n}.wav": clip_bytes(n) for n in range(CLIPS)}
    send = Handler.send
    for fetch in (one_at_a_time, download):
        with serve_hub() as hub, tempfile.TemporaryDirectory() as cache, pytest.MonkeyPatch.context() as patch:
            patch.setattr(Handler, "send", lambda *given, **named: (time.sleep(LATENCY_S), send(*given, **named)))
            point_clients_at(hub.url, cache, patch)
            hub.add_dataset("lab/clips", files)
            seconds = timed(fetch, "lab/clips", clock=time.perf_counter)
            print(f"{fetch.__name__}, {CLIPS} clips at {LATENCY_S} s a request: {seconds:.1f} s")


if __name__ == "__main__":
    time_scores()
    time_download()
