"""The configuration in force, and the trial that each remote change of it must pass.

A change is one atomic write that holds the new choices and the old. The old return if the new
stop the sensor, keep the board restarting, or alter the link and no gateway answers over it.

The table of settings would take a fifth of a board's memory, so installation stores what the
device needs of it: the defaults, and the limits of the integers.
"""

import json

from firmware import stored
from firmware.hardware import Board
from firmware.wire import Config
from firmware.wire.replies import Page

_MAX_TRIAL_RESETS = 2
_LINK_PREFIXES = ("link", "lora", "wifi", "mqtt")


class Configuration:
    """`values` has every setting. `version` is the highest given, even if it was `refused`."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.staged = b""  # the start of the next version's text
        self._staged_version = 0
        self.values: Config = {}
        self._use(stored.fetch(board, stored.CONFIG))

    def take(self, page: Page) -> bool:
        """Take a page of a gateway's choices, and say whether they have now gone on trial."""
        version, had = page.digest, self.staged if page.digest == self._staged_version else b""
        self._staged_version, self.staged = version, b""
        if version <= self.version or page.offset > len(had):
            return False
        text = had[: page.offset] + page.entries
        if len(text) < page.total:
            self.staged = text
            return False
        choices = self._checked(text)
        if choices is None:
            self._change(version=version, old=None, refused=True)
        else:
            old = self._load()["choices"]
            self._change(version=version, choices=choices, old=old, resets=0, refused=False)
        return not self.refused

    def confirm(self) -> None:
        self._change(old=None)

    def roll_back(self) -> None:
        self._change(choices=self._load()["old"], old=None, refused=True)

    def note_reset(self) -> None:
        if self.on_trial:
            resets = self._load()["resets"] + 1
            if resets > _MAX_TRIAL_RESETS:
                self.roll_back()
            else:
                self._change(resets=resets)

    def alters_link(self) -> bool:
        state = self._load()
        old = dict(state["defaults"], **state["old"])
        return any(old[name] != self.values[name] for name in old if name[:4] in _LINK_PREFIXES)

    def _checked(self, text: bytes) -> Config | None:
        """Read choices, unless this firmware cannot take them: the gateway may be newer."""
        try:
            choices: Config = json.loads(text)
        except ValueError:
            return None
        limits = stored.loads(stored.read(self._board.files, stored.LIMITS)) or {}
        for name, value in choices.items():
            if type(value) is not type(self.values.get(name)):
                return None
            if name in limits and not limits[name][0] <= value <= limits[name][1]:
                return None
        return choices if choices.get("role", "reader") == self.values["role"] else None

    def _load(self) -> Config:
        """The copy in NVS is left alone while the file is sound: reading it takes up to 6 kB."""
        state: Config | None = stored.loads(stored.read(self._board.files, stored.CONFIG))
        return state or stored.fetch(self._board, stored.CONFIG)

    def _change(self, **changes: object) -> None:
        state = self._load()
        state.update(changes)
        stored.keep(self._board, stored.CONFIG, state)
        self._use(state)

    def _use(self, state: Config) -> None:
        values = state["defaults"]
        values.update(state["choices"])
        if values != self.values:  # or the role, which carries on, would hold a second copy
            self.values = values
        self.version: int = state["version"]
        self.refused: bool = state["refused"]
        self.on_trial = state["old"] is not None
