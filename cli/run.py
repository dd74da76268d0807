"""`audioeval run`."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from audioeval.cli import flags
from audioeval.cli.grouped_help import GroupedHelp
from audioeval.cli.model_work import model_work
from audioeval.cli.preview import report_previews
from audioeval.metrics.rules.errors import InputError

if TYPE_CHECKING:
    from audioeval.results import Results


def _flag(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A transformers id or folder, openai:NAME, cascade:ASR+LLM, python:MODULE:FUNCTION_OR_CLASS, "
        "or baseline:first|random|yes.",
    ),
]
DryRun = Annotated[bool, _flag(None, "Show the first prompts and the size of the run, and run nothing.", "--dry-run")]
ChatTemplate = Annotated[bool, _flag(None, "Without it, a base model gets the clips and then the plain text.")]
TemplateArg = Annotated[list[str] | None, _flag("NAME=VALUE", "For the chat template, as in enable_thinking=false.")]
Temperature = Annotated[float, _flag("T", "Sample at this temperature. Default: 0, which is greedy.")]
TopP = Annotated[float, _flag("P", "Sample from the likeliest tokens that make up this share.")]
Seed = Annotated[int, _flag("N", "With the item and the repeat, it decides each draw. Default: 0.")]
Repeats = Annotated[int, _flag("N", "Sample N responses to each item, and report their mean and spread.")]
Control = Annotated[
    list[str] | None,
    _flag("silence|swap|rotate", "Also run without the right audio, or with the options in every rotation."),
]
Backbone = Annotated[str | None, _flag("MODEL", "Also ask this text model, for speech_ifeval's forgetting rate.")]
Backend = Annotated[str, _flag("auto|engine|generate", "auto uses the engine wherever it supports the model.")]
Method = Annotated[str | None, _flag("NAME:RATIO", "Prune audio tokens or evict from the cache, by the share RATIO.")]
BatchSize = Annotated[int | None, typer.Option(metavar="N", min=1, help="The most items at once.")]
MemoryGb = Annotated[float | None, _flag("GB", "The most memory to take beside the weights.")]
Push = Annotated[str | None, _flag("REPO", "When the run ends, push it to this dataset on the Hub.")]


class RunHelp(GroupedHelp):
    starts = {  # noqa: RUF012
        "data": "Data",
        "protocol": "Prompt",
        "max_new_tokens": "Decoding",
        "control": "Controls and judge",
        "revision": "Model",
        "backend": "Speed and memory",
        "out": "Output",
    }


def run(
    model: Model,
    benchmarks: flags.Benchmarks,
    data: flags.Data = None,
    column: flags.Column = None,
    limit: flags.Limit = None,
    protocol: flags.Protocol = None,
    prompt: flags.Prompt = None,
    system: flags.System = None,
    shuffle: flags.Shuffle = None,
    chat_template: ChatTemplate = True,
    chat_template_arg: TemplateArg = None,
    long_audio: flags.LongAudio = None,
    dry_run: DryRun = False,
    max_new_tokens: flags.MaxNewTokens = None,
    temperature: Temperature = 0.0,
    top_p: TopP = 1.0,
    seed: Seed = 0,
    repeats: Repeats = 1,
    control: Control = None,
    backbone: Backbone = None,
    judge: flags.Judge = None,
    judge_all: flags.JudgeAll = False,
    judge_base_url: flags.JudgeBaseUrl = None,
    revision: flags.Revision = None,
    adapter: flags.Adapter = None,
    processor: flags.Processor = None,
    dtype: flags.Dtype = "auto",
    trust_remote_code: flags.TrustRemoteCode = False,
    base_url: flags.BaseUrl = None,
    backend: Backend = "auto",
    method: Method = None,
    device_map: flags.DeviceMap = None,
    batch_size: BatchSize = None,
    memory_gb: MemoryGb = None,
    out: flags.Out = flags.RESULTS,
    name: flags.Name = None,
    push: Push = None,
    public: flags.Public = False,
    pr: flags.PullRequest = False,
    groups: flags.Groups = False,
    as_json: flags.Json = False,
) -> None:
    """Run a model on benchmarks and score it. The same command resumes an unfinished run."""
    # Every other flag is a keyword of the same name in `audioeval.runners.run`.
    own = ("model", "benchmarks", "column", "chat_template_arg", "groups", "as_json", "own")
    settings = {key: value for key, value in locals().items() if key not in own}
    settings |= {"columns": flags.column_names(column), "chat_template_args": _template_args(chat_template_arg or [])}
    from audioeval.cli.report import report
    from audioeval.publishing.pushing import PushFailed

    try:
        results: Any = run_with_progress(model, benchmarks, **settings)
    except PushFailed as failure:
        with suppress(typer.Exit):
            report(failure.results, as_json, groups)
        raise
    if dry_run:
        report_previews(results, as_json)
    elif results:
        report(results, as_json, groups)


def run_with_progress(model: str, benchmarks: list[str], **settings: Any) -> "Results":
    from audioeval.runners import run

    with model_work() as progress:
        return run(model, benchmarks, progress=progress, **settings)


def _template_args(pairs: list[str]) -> dict[str, Any]:
    arguments = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not name.isidentifier() or not equals:
            raise InputError(
                f"Cannot read --chat-template-arg {pair!r}. Write NAME=VALUE, as in enable_thinking=false."
            )
        try:
            # As text, Python's `False` would switch a template's option on.
            arguments[name] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except ValueError:
            arguments[name] = text
    return arguments
