"""Which methods to run and with what options, and the command that repeats each of them."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from edge_agent.errors import TrackwayError
from edge_agent.mining import METHODS
from edge_agent.mining.method import load_method
from edge_agent.options import FLAG, flag_of

NAMES = ("inspect", *METHODS)
_FLAG_WORDS = {"true": True, "false": False}


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[str] = ("INPUT",)  # as typed, with the options that read and narrow them
    given: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by method, then option
    skipped: Sequence[str] = ()
    short_names: Mapping[str, str] = field(default_factory=dict)  # what is shown in place of paths

    @classmethod
    def of(
        cls,
        inputs: Sequence[str],
        settings: Iterable[tuple[str, Any]] = (),
        skipped: Sequence[str] = (),
    ) -> Self:
        """A setting is for one method (`stays.radius`), or for all that have it (`radius`)."""
        given: dict[str, dict[str, Any]] = {name: {} for name in NAMES}
        for key, value in sorted(settings, key=lambda setting: "." in setting[0]):
            for method, option in _meant(key):
                declared = load_method(method).options.declared()[option]
                if declared.kind.repeatable:
                    given[method].setdefault(option, []).append(value)
                elif declared.kind is FLAG:
                    given[method][option] = _FLAG_WORDS.get(str(value).lower(), value)
                else:
                    given[method][option] = value
        plan = cls(tuple(inputs), given, tuple(skipped))
        for name in NAMES:  # so that a bad value is refused before the work
            plan.options(name)
        return plan

    def options(self, method: str, **more: Any) -> Any:
        return load_method(method).options.parse({**self.given.get(method, {}), **more})

    def command(self, method: str, **more: Any) -> str:
        given = {**self.given.get(method, {}), **more}
        return shlex.join(["trackway", method, *map(self.shown, [*self.inputs, *as_words(given)])])

    def to_hand_on(self) -> Self:
        """With absolute paths cut short, since they tell of a user and their machine."""
        words = [*self.inputs, *(word for own in self.given.values() for word in as_words(own))]
        paths = {word for word in words if os.path.isabs(word) and os.path.exists(word)}
        return replace(self, short_names=_distinct_tails(paths))

    def shown(self, text: str) -> str:
        for path in sorted(self.short_names, key=len, reverse=True):
            text = text.replace(path, self.short_names[path])
        return text


def as_words(given: Mapping[str, Any]) -> Iterator[str]:
    """Options by public name, as they are typed in a shell."""
    for name, values in given.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if value is True:
                yield flag_of(name)
            elif value is not None and value is not False:
                yield from (flag_of(name), str(value))


def _distinct_tails(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, with as many folders before it as tell them all apart."""
    parts = {path: Path(path).parts for path in paths}
    depth = 1
    while len({each[-depth:] for each in parts.values()}) < len(set(parts.values())):
        depth += 1
    return {path: str(Path(*each[-depth:])) for path, each in parts.items()}


def _meant(key: str) -> list[tuple[str, str]]:
    known: dict[str, list[tuple[str, str]]] = {}
    for method in NAMES:
        for option in load_method(method).options.declared():
            known.setdefault(option, []).append((method, option))
            known[f"{method}.{option}"] = [(method, option)]
    if key not in known:
        (nearest,) = get_close_matches(key, known, n=1, cutoff=0)
        raise TrackwayError(f"No method has an option {key!r}. Did you mean {nearest}?")
    return known[key]
