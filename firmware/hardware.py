"""What the firmware asks of a board. `firmware.board` is the ESP32; the simulator has its own."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from firmware.wire import Config
    from firmware.wire.ccm import Cipher

    class Port(Protocol):
        """A serial line that never waits for input. `machine.UART` is one."""

        def read(self, size: int = -1) -> bytes | None:
            """Take what has arrived, or `size` bytes of it; None or nothing if that is none."""

        def write(self, data: bytes) -> int | None: ...

    class Scanner(Protocol):
        """A running Bluetooth scan."""

        dropped: int  # adverts that found the queue full; whoever counts them sets this back to 0

        def read(self) -> list[tuple[bytes, int, bytes]]:
            """Take the adverts heard since the last call, as (address, RSSI in dBm, data)."""

    class Files(Protocol):
        """One flat folder on flash. A change is durable on return, and never split by a power cut.

        A cut may leave a new file empty. A missing file or a full flash raises OSError.
        """

        def names(self) -> list[str]: ...

        def size(self, name: str) -> int: ...

        def read(self, name: str, offset: int = 0, size: int = -1) -> bytes:
            """Read at most `size` bytes, or else the rest of the file."""

        def write(self, name: str, data: bytes) -> None: ...

        def append(self, name: str, data: bytes) -> None: ...

        def rename(self, name: str, new_name: str) -> None:
            """Rename, replacing any file called `new_name`."""

        def remove(self, name: str) -> None: ...

        def free_bytes(self) -> int: ...

    class Broker(Protocol):
        """An MQTT session over Wi-Fi. No call blocks for over 2 s, and any of them may raise."""

        def connect(self) -> bool:
            """Take the next step towards a subscribed session, and say whether it stands."""

        def publish(self, message: bytes) -> None: ...

        def receive(self) -> bytes | None: ...

        def close(self) -> None:
            """Drop the session and turn the radio off, so that `connect` starts afresh."""

    class Board(Protocol):
        """Everything that logic may touch."""

        files: Files

        def clock_ms(self) -> int:
            """Time that never wraps, and outlasts deep sleep and resets, but not power loss."""

        def random(self, size: int) -> bytes: ...

        def cipher(self, key: bytes) -> Cipher:
            """AES-CCM with an 8-byte tag, called like `cryptography`'s `AESCCM(key, 8)`."""

        def recall(self) -> bytes:
            """Read the memory that outlives deep sleep and resets, but not a loss of power."""

        def retain(self, data: bytes) -> None:
            """Replace that memory, with at most 2,048 bytes."""

        def read_nvs(self, name: str) -> bytes | None:
            """Read from the small store that outlives a wiped filesystem."""

        def write_nvs(self, name: str, data: bytes) -> None: ...

        def console(self) -> Port:
            """Open the USB port, which also carries boot text."""

        def uart(
            self, number: int, baud: int, tx_pin: int, rx_pin: int, stop_bits: int = 1
        ) -> Port:
            """Open a UART whose receive buffer holds 3 s of a busy line, up to 16 kB."""

        def scanner(self) -> Scanner: ...

        def broker(self, config: Config, name: str, up_topic: str, down_topic: str) -> Broker:
            """Prepare to log in as `name`, with the `wifi_` and `mqtt_` settings."""

        def set_pin(self, pin: int, high: bool) -> None:
            """Drive a pin, and hold it there through deep sleep."""

        def pin_mv(self, pin: int) -> int: ...

else:
    Port = Scanner = Files = Broker = Board = object  # as classes they would take 4 kB of the heap
