"""Runs on MicroPython, ahead of a test's own script: a board whose time leaps, and a gateway.

Flash, NVS, AES and the heap are the chip's. Randomness is taken away, so that only the firmware's
counters can keep nonces apart.
"""

from firmware import sensing
from firmware.board import Esp32Board
from firmware.device import Device
from firmware.identity import provision
from firmware.role import Role
from firmware.wire import seal
from firmware.wire.packets import Deframer, packets
from firmware.wire.replies import Reply, pack_reply
from firmware.wire.unpacking import unpack

KEY = bytes(range(16))


class Line:
    def __init__(self):
        self.waiting = b""

    def read(self, size=-1):
        data, self.waiting = self.waiting, b""
        return data

    def write(self, data):
        pass


class Gateway(Line):
    """Acknowledges everything while it is up, and adds each of `news` to one reply."""

    def __init__(self, cipher):
        super().__init__()
        self.cipher, self.up, self.echo, self.news, self.received = cipher, True, False, [], 0

    def write(self, data):
        (data,) = Deframer().feed(data)
        if self.echo:
            print("frame", data.hex())
        if self.up:
            frame = unpack(data[: seal.HEADER_BYTES], seal.open_frame(self.cipher, data))
            self.received += sum(len(records) for _, records in frame.batches)
            reply = Reply()
            reply.acks, reply.again = frame.ranges(), bool(self.news)
            for name, value in self.news.pop(0).items() if self.news else ():
                setattr(reply, name, value)
            sealed = seal.seal_reply(self.cipher, frame.header, data[-8:], pack_reply(reply))
            self.waiting = packets(sealed)[0]


class LeapingBoard(Esp32Board):
    def __init__(self):
        super().__init__()
        self.now_ms = 0
        self.sensor, self.gateway = Line(), Gateway(self.cipher(KEY))

    def clock_ms(self):
        return self.now_ms

    def random(self, size):
        return bytes(size)

    def uart(self, number, *_):
        return self.sensor if number == 1 else self.gateway


class Scripted(Role):
    """A role that gives whatever is put in `records`."""

    records = []  # noqa: RUF012 - shared with the role that replaces this one

    def __init__(self, context, saved):
        pass

    def poll(self, now_ms):
        return self.finish(now_ms)

    def wait_ms(self, now_ms):
        return 86_400_000

    def finish(self, now_ms):
        records, Scripted.records = Scripted.records, []
        return records


def start(choices=None, scripted=True):
    board = LeapingBoard()
    if choices:
        provision(board, 0xC0FFEE01, KEY, dict(choices, link="uart"), 1)
    if scripted:
        sensing.make_role = Scripted
    device = Device(board)
    board.settle_memory()
    return board, device


def run(board, device, span_ms):
    end_ms = board.now_ms + span_ms
    while board.now_ms < end_ms:
        wait_ms = device.step()
        board.now_ms = min(board.now_ms + (10 if board.gateway.waiting else wait_ms), end_ms)
    if device.context.last_error:
        raise device.context.last_error
