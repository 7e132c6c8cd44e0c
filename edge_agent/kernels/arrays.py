"""numpy or ulab, whichever is here, and the few operations that ulab lacks.

ulab has no integers wider than 16 bits and cannot index by an array, so kernels hold positions
in an array as floats, which count exactly to 16 million even in 32 bits.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import NDArray

    Array = NDArray[Any]

__all__ = ["argmax", "columns_at", "counting", "dot", "np", "scalar"]

if TYPE_CHECKING or sys.implementation.name != "micropython":
    import numpy as np

    # On a short array the overhead is most of the cost, and these have less of it.
    argmax, dot = np.ndarray.argmax, np.ndarray.dot
    scalar = np.array  # a number to compare with, which numpy then need not convert each time

    def columns_at(rows: "Array", positions: "Array") -> "Array":
        """The columns at these positions, each rounded down."""
        return rows.take(positions.astype(np.intp), axis=1)

else:
    from ulab import numpy as np

    argmax, dot, scalar = np.argmax, np.dot, float

    def columns_at(rows: "Array", positions: "Array") -> "Array":
        return np.take(rows, [int(position) for position in positions], axis=1)


def counting(size: int) -> "Array":
    """0, 1, 2 and so on, as floats. ulab's own `arange` makes integers that wrap."""
    return np.arange(0.0, float(size))
