"""One hearing of a tag."""

from collections import namedtuple

# `tag` is the id as it is printed on the tag: upper-case hex, or 15 digits for an animal tag.
# `rssi_dbm` and `battery_mv` are 0 where the module or the tag does not report them.
Read = namedtuple("Read", "tag rssi_dbm battery_mv")


def signed_byte(byte: int) -> int:
    return byte - 256 if byte > 127 else byte
