import pytest

from firmware.wire.bits import MAX_ZEROS, BitReader, BitWriter


def reader_of(digits):
    """The bits end just where the digits do."""
    padding = -len(digits) % 8
    bits = BitReader(int("0" + digits, 2).to_bytes((len(digits) + padding) // 8))
    bits.fixed(padding)
    return bits


def code_of(value, order):
    binary = f"{(2 * value if value >= 0 else -2 * value - 1) + 2**order:b}"
    return "0" * (len(binary) - order - 1) + binary


def test_integers_of_every_order_read_the_same_the_first_time_and_again():
    fields = [(value, order) for value in range(-300, 300, 7) for order in range(16)] * 2
    values, orders = zip(*fields, strict=True)
    writer, read = BitWriter(), [0] * len(fields)
    for field in fields:
        writer.signed(*field)
    BitReader(writer.to_bytes()).add_signed(read, orders)
    assert tuple(read) == values


@pytest.mark.parametrize("read", [BitReader.signed, BitReader.varint])
@pytest.mark.parametrize("value", [0, -3, 1000])
def test_a_code_cut_short_is_refused_though_it_be_a_known_code_of_a_lower_order(read, value):
    for order in range(8):
        code = code_of(value, order)
        assert reader_of(code).signed(order) == value
        for size in range(len(code)):
            with pytest.raises(ValueError, match=r"literal|not an integer"):
                read(reader_of(code[:size]), order)


@pytest.mark.parametrize("read", [BitReader.signed, BitReader.varint])
def test_an_integer_too_large_for_the_store_is_refused(read):
    largest = "0" * MAX_ZEROS + "1" * (MAX_ZEROS + 1)
    assert abs(read(reader_of(largest))) >= 2**MAX_ZEROS - 1
    with pytest.raises(ValueError, match="not an integer"):
        read(reader_of(f"0{largest}1"))
