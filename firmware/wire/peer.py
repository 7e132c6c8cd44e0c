"""The gateway's end of the conversation with one device. No board runs this module.

A frame's seal proves who made it, but not when: anyone can record one and play it later. So a
frame's clock reading becomes an anchor only once the device has echoed the reply to it, which it
does only for a reply that came promptly. A frame is live if its reading agrees with that anchor.
Nothing here needs to outlive a restart, which costs each device one more frame.
"""

import json
import os

from firmware.wire import Config, seal
from firmware.wire.frames import Frame
from firmware.wire.replies import CONFIG_PAGE, PAGE_BYTES, Page, Reply, pack_reply
from firmware.wire.seal import FrameError, device_of
from firmware.wire.tags import ENTRY_BYTES, TagSet
from firmware.wire.unpacking import unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from firmware.wire.ccm import Cipher

__all__ = ["Frame", "FrameError", "Peer", "device_of"]

_LIVE_SLACK_S = 20  # the slowest radio's delay
_LIVE_DRIFT = 0.01  # a sleeping board keeps time with an RC oscillator
_MAX_RESEND_RANGES = 4
_REMEMBERED = 16


class Peer:
    """Opens one device's frames and seals the replies."""

    def __init__(
        self, device: int, cipher: "Cipher", random: "Callable[[int], bytes]" = os.urandom
    ) -> None:
        self._device = device
        self._cipher = cipher
        self._random = random
        self._newest_stamp: dict[int, int] = {}  # by run
        self._arrived_s: dict[bytes, float] = {}  # by header, of frames yet to be answered
        self._unproven: dict[int, tuple[int, float, float]] = {}  # anchors, by their reply's token
        self._anchor: tuple[int, float, float] | None = None

    def open(self, data: bytes, monotonic_s: float) -> Frame:
        """Check and read a frame that arrived at `monotonic_s`, or raise FrameError."""
        if device_of(data) != self._device:
            raise FrameError("forged")
        body = seal.open_frame(self._cipher, data)
        try:
            frame = unpack(data[: seal.HEADER_BYTES], body)
        except ValueError as error:
            raise FrameError("damaged") from error
        if frame.stamp <= self._newest_stamp.get(frame.run, -1):
            raise FrameError("replayed")  # a device that tries again seals anew
        _remember(self._newest_stamp, frame.run, frame.stamp)
        _remember(self._arrived_s, frame.header, monotonic_s)
        for token, round_trip in frame.echoes:
            if token in self._unproven and self._unproven[token][0] == frame.run:
                frame.anchor = self._anchor = self._unproven.pop(token)
                frame.anchor_delay_s = round_trip / 16
        frame.live = self._is_on_time(frame, monotonic_s)
        return frame

    def reply(
        self,
        frame: Frame,
        acks: "Sequence[tuple[int, int]]" = (),
        *,
        conflict: bool = False,
        time_s: int | None = None,
        config: tuple[int, Config] | None = None,
        watched: TagSet | None = None,
        enrolled: TagSet | None = None,
        resend: "Sequence[tuple[int, int]]" = (),
        listen_s: int = 0,
    ) -> bytes:
        """Seal the answer to `frame`, once what `acks` names is safely stored.

        `config` is (version, choices). It and the tag lists go only to a device that lacks them.
        `conflict` says that the numbers left out of `acks` are stored with other content.
        """
        reply = Reply()
        reply.acks, reply.conflict = list(acks), conflict
        reply.resend = list(resend[:_MAX_RESEND_RANGES])
        reply.time_s = time_s or 0
        reply.listen_s = listen_s
        if config and config[0] > frame.config_version:
            reply.page = _config_page(frame, *config)
        else:
            reply.page = _tag_page(frame, (watched, enrolled))
        reply.again = not frame.live or reply.page is not None
        salt = self._random(seal.SALT_BYTES)
        sealed = seal.seal_reply(self._cipher, frame.header, salt, pack_reply(reply))
        if frame.header in self._arrived_s:
            anchor = (frame.run, frame.stamp / 256, self._arrived_s.pop(frame.header))
            _remember(self._unproven, seal.token_of(sealed), anchor)
        return sealed

    def _is_on_time(self, frame: Frame, monotonic_s: float) -> bool:
        if self._anchor is None or self._anchor[0] != frame.run:
            return False
        _, anchor_clock_s, anchor_monotonic_s = self._anchor
        elapsed_s = frame.stamp / 256 - anchor_clock_s
        late_s = monotonic_s - anchor_monotonic_s - elapsed_s
        return late_s <= _LIVE_SLACK_S + _LIVE_DRIFT * elapsed_s


def _config_page(frame: Frame, version: int, choices: Config) -> Page:
    text = json.dumps(choices, separators=(",", ":"), ensure_ascii=False).encode()
    offset = frame.config_staged if frame.config_staged < len(text) else 0
    return Page(CONFIG_PAGE, version, len(text), offset, text[offset : offset + PAGE_BYTES])


def _tag_page(frame: Frame, tag_lists: tuple[TagSet | None, ...]) -> Page | None:
    for which, tags in enumerate(tag_lists):
        digest, staged = frame.tag_lists[which]
        if tags is not None and tags.digest != digest:
            offset = staged if staged < len(tags) else 0
            entries = tags.entries[offset * ENTRY_BYTES :][:PAGE_BYTES]
            return Page(which, tags.digest, len(tags), offset, entries)
    return None


def _remember(recent: "dict[Any, Any]", key: object, value: object) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]
