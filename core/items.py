"""The two records that flow through the package: an item to ask, and the row that holds its response."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

Kind = Literal["choice", "yes_no", "short_answer", "transcription", "open"]


@dataclass(frozen=True, slots=True)
class Clip:
    """Encoded audio that is read only on demand.

    `name` is published, so it is never a local path. Clips with the same name and `origin`, the tree or table that
    holds them, are the same audio. `read` raises `OSError` for a fault of this clip, and `InputError` for one that
    affects them all, such as an unreachable Hub.
    """

    name: str
    read: Callable[[], bytes] = field(compare=False, repr=False)
    origin: str = ""
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True, slots=True)
class Item:
    """One question. `reference` is the option's text for a choice, "yes" or "no" for yes/no, and None if withheld.

    `groups` are the columns that scores are broken down by, and `meta` is what else the scoring rule needs, as JSON.
    """

    id: str
    clips: tuple[Clip, ...]
    question: str
    reference: str | None
    kind: Kind
    choices: tuple[str, ...] = ()
    groups: dict[str, str] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)

    @property
    def clip(self) -> str:
        """The name shared by the items on the same audio, which intervals resample together."""
        return "+".join([clip.name for clip in self.clips]) or self.id


@dataclass(slots=True, kw_only=True)
class Row:
    """An item as it was shown, and the model's response. It holds all that scoring needs."""

    id: str
    clip: str
    kind: Kind
    question: str
    prompt: str | None = None  # Another tool's file may not say.
    choices: tuple[str, ...] = ()
    reference: str | None
    groups: dict[str, str] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    response: str | None
    finish_reason: str | None = None
    error: str | None = None
    duration_s: float | None = None
    heard_s: float | None = None
    audio_hash: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, item: Item, **outcome: Any) -> "Row":
        """The row for `item`, with the fields that a run or an import adds."""
        return cls(
            id=item.id,
            clip=item.clip,
            kind=item.kind,
            question=item.question,
            choices=item.choices,
            reference=item.reference,
            groups=item.groups,
            meta=item.meta,
            **outcome,
        )

    def answering(self, item: Item) -> "Row":
        """This response with the reference, groups and other facts that `item` has now."""
        return Row.of(item, **{name: getattr(self, name) for name in _OUTCOME_FIELDS})

    @property
    def failed(self) -> bool:
        return self.response is None

    @property
    def text(self) -> str:
        """The response to grade. A failed item is graded as an empty response, so that it earns nothing."""
        return self.response or ""


_OUTCOME_FIELDS = [each.name for each in fields(Row) if not hasattr(Item, each.name)]
