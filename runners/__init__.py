"""Running a model on a benchmark. Names load on first use, so that the engine needs only torch and transformers."""

from typing import TYPE_CHECKING

from audioeval.lazy import lazy_getattr

if TYPE_CHECKING:
    from audioeval.runners.backend import Audio as Audio
    from audioeval.runners.backend import Reply as Reply
    from audioeval.runners.backend import Request as Request
    from audioeval.runners.checking import check as check
    from audioeval.runners.profiling import profile as profile
    from audioeval.runners.rubrics import rubric as rubric
    from audioeval.runners.running import run as run
    from audioeval.runners.training import BenchmarkCallback as BenchmarkCallback

_HOMES = {
    "Audio": "backend",
    "Reply": "backend",
    "Request": "backend",
    "BenchmarkCallback": "training",
    "check": "checking",
    "profile": "profiling",
    "rubric": "rubrics",
    "run": "running",
}
__all__ = list(_HOMES)
__getattr__ = lazy_getattr(__name__, _HOMES)
