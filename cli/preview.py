"""Printing what `audioeval run --dry-run` found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audioeval.cli.terminal import duration, print_json, say

if TYPE_CHECKING:
    from audioeval.runners.previewing import Preview, ShownPrompt


def report_previews(previews: Sequence["Preview"], as_json: bool) -> None:
    if as_json:
        print_json(previews)
        return
    for preview in previews:
        audio = f"{'about ' if preview['hours_estimated'] else ''}{duration(preview['hours'])} of audio"
        calls = f"at most {preview['judge_calls']:,} judge calls" if preview["judge_calls"] else "no judge calls"
        say(
            f"{preview['benchmark']}: {preview['n']:,} items, {preview['responses']:,} responses, {audio}, {calls}",
            "bold",
        )
        for note in ["Its primary score needs --judge."] * preview["needs_judge"] + preview["notes"]:
            say(note, "yellow")
        say(f"Signature: {preview['signature']}", "dim")
        for shown in preview["prompts"]:
            _print_prompt(shown)
        say()
    say("This was a dry run: no weights were loaded, and nothing was saved.", "dim")


def _print_prompt(shown: "ShownPrompt") -> None:
    say()
    say(f"--- {shown['id']} ({', '.join(shown['clips']) or 'no audio'})", "dim")
    if shown["rendered"] is None and shown["system"] is not None:
        say(f"System prompt: {shown['system']}")
    say(shown["rendered"] or shown["prompt"])
