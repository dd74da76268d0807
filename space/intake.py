"""Taking in what a visitor offers: files or a dataset, within stated limits, checked and scored but not yet listed."""

import gzip
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from audioeval.data.hub import hub_errors
from audioeval.data.tables import table_suffix
from audioeval.importing import import_predictions
from audioeval.metrics.rules.errors import InputError
from audioeval.registry import all_benchmarks
from audioeval.space.checking import check_names
from audioeval.space.entries import Entry, Refusal, refusing_faults, score_folder
from audioeval.space.library import Library, TooLarge
from audioeval.space.sources import SUBMISSION_FILE, Tree, fetch_tree
from audioeval.submissions import store
from audioeval.submissions.fetching import Token, named_repo
from audioeval.submissions.finding import submission_folders

MOST_UPLOAD_BYTES = 50_000_000
MOST_UNPACKED_BYTES = 250_000_000
MOST_SUBMISSIONS = 50
TABLE_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv")  # Parquet and xlsx can unpack to any size, unseen.


@dataclass(frozen=True)
class Offer:
    """What a visitor offers. Its `scratch` folder is removed when nothing refers to it any more."""

    tree: Tree
    scratch: TemporaryDirectory[str] | None = None
    entries: list[Entry] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        return bool(self.entries) and not self.refusals


def benchmark_choices() -> list[str]:
    """Every declared benchmark and subset, as a submission names it."""
    return [
        label
        for benchmark in all_benchmarks()
        for label in (benchmark.name, *(f"{benchmark.name}:{subset}" for subset in list(benchmark.subsets)[1:]))
    ]


def offer_dataset(name: str, token: Token, library: Library) -> Offer:
    """The submissions of a results dataset that `token` may read."""
    from huggingface_hub import HfApi

    if (named := named_repo(name)) is None:
        raise InputError(f"{name!r:.100} is not the id of a Hub dataset. Write OWNER/NAME.")
    # A fetch can be served from the cache, which may hold what only the server or another visitor may read.
    with hub_errors(named[0], "upload its files"):
        HfApi(token=token).auth_check(named[0], repo_type="dataset")
    return _scored(Offer(fetch_tree(*named, token, MOST_UNPACKED_BYTES)), library)


def offer_files(files: Mapping[str, IO[bytes]], benchmark: str, model: str, library: Library) -> Offer:
    """A submission's own files, a zip of submissions, or another tool's predictions on `benchmark` by `model`."""
    scratch = TemporaryDirectory(prefix="audioeval-")
    tree = Tree(Path(scratch.name).resolve() / "upload")
    tree.root.mkdir()
    (name, file), *others = files.items()
    try:
        with refusing_faults():
            if store.RECORD in files:
                _save({tree.root / name: files[name] for name in files if SUBMISSION_FILE.fullmatch(name)})
            elif others:
                raise InputError(f"Upload one file, or a submission's {store.RECORD} with its {store.PREDICTIONS}.")
            elif name.lower().endswith(".zip"):
                _unzip(file, tree.root)
            else:
                _import(name, file, benchmark, model, tree.root, library)
    except InputError as error:
        raise InputError(tree.without_paths(str(error))) from error
    return _scored(Offer(tree, scratch), library)


def _scored(offer: Offer, library: Library) -> Offer:
    tree, folders = offer.tree, submission_folders(offer.tree.root)
    if not 0 < len(folders) <= MOST_SUBMISSIONS:
        raise InputError(
            f"It holds {len(folders):,} submissions, which are folders with a {store.RECORD}. "
            f"Offer 1 to {MOST_SUBMISSIONS} at a time."
        )
    for folder in folders:
        try:
            with refusing_faults():
                tree.files(folder)
                record = store.read_record(folder)
                if record.settings.control is not None:
                    raise InputError("It is a control run, which counts only beside its main run.")
                check_names(record)
                if library.digest(record.benchmark) is None:
                    library.load(record.benchmark)
                offer.entries.append(score_folder(folder, library.answer_key(record.benchmark))[0])
        except InputError as error:
            offer.refusals.append(Refusal(tree.label(folder), tree.without_paths(str(error))))
    return offer


def _import(name: str, file: IO[bytes], benchmark: str, model: str, root: Path, library: Library) -> None:
    suffix = table_suffix(Path(name))
    if suffix not in TABLE_SUFFIXES:
        raise InputError(
            f"{name!r:.100} is not a zip or a table ending in {', '.join(TABLE_SUFFIXES)}, or that and .gz."
        )
    if benchmark not in benchmark_choices() or not model.strip():
        raise InputError("For a file of predictions, choose its benchmark and give the model's name.")
    path = root / f"predictions{suffix}"
    _save({path: gzip.GzipFile(fileobj=file) if name.lower().endswith(".gz") else file})
    if not library.is_loaded(benchmark):
        library.load(benchmark)
    # Joining rows to the data by id must not start the download that the board has put off.
    nowhere = root / "no-data"
    is_put_off = isinstance(library.problems.get(benchmark), TooLarge)
    data = library.data if benchmark in library.local else nowhere if is_put_off else None
    try:
        submission = import_predictions(path, benchmark, data)
    except InputError as error:
        if nowhere.name not in str(error):
            raise
        raise InputError(
            f"The board does not have the data of {benchmark} to match these ids to. "
            f"Run `audioeval score FILE --benchmark {benchmark} --out DIR`, and upload a zip of DIR."
        ) from error
    path.unlink()
    store.write_record(root, replace(submission.record, model=model.strip()))
    store.write_rows(root, submission.rows)


def _unzip(file: IO[bytes], root: Path) -> None:
    """Only a submission's own files are taken out, and never to a place outside `root`."""
    if not zipfile.is_zipfile(file):
        raise InputError("The file is not a zip archive.")
    with zipfile.ZipFile(file) as archive:
        paths = {name: PurePosixPath(name.replace("\\", "/")) for name in archive.namelist()}
        wanted = {name: path for name, path in paths.items() if SUBMISSION_FILE.fullmatch(path.name)}
        if len(wanted) > 20 * MOST_SUBMISSIONS:
            raise InputError(f"The archive holds too many files. Offer at most {MOST_SUBMISSIONS} submissions.")
        if stray := [name for name, path in wanted.items() if not (root / path).resolve().is_relative_to(root)]:
            raise InputError(f"The archive's file {stray[0]!r:.100} points outside the archive.")
        try:
            opened = {root / path: archive.open(name) for name, path in wanted.items()}
        except (RuntimeError, zipfile.BadZipFile) as error:  # It needs a password, or has a rare kind of compression.
            raise InputError(f"The archive cannot be unpacked: {error}. Zip it again, plainly.") from error
        _save(opened)


def _save(files: Mapping[Path, IO[bytes] | gzip.GzipFile]) -> None:
    left = MOST_UNPACKED_BYTES
    for path, file in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            left -= path.write_bytes(file.read(left + 1))
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise InputError(f"The file cannot be unpacked: {error}.") from error
        if left < 0:
            raise InputError(f"Unpacked, it is larger than the limit of {MOST_UNPACKED_BYTES // 10**6} MB.")
