"""Converts a list of integers to bytes. Unlike `bytearray`, this module rejects booleans."""

from functools import cache
from typing import Any

# `pack_integers` pads each list to a length that has at most this many significant bits. The
# padding bounds the number of distinct lengths that `measure_integer_allocation` must cache.
LENGTH_PRECISION_BITS = 6


def pack_integers(values: list[Any]) -> bytearray | None:
    """Returns `values` as bytes, or `None` unless each has type `int` and is from 0 to 255."""
    length = len(values)
    granularity = 1 << max(length.bit_length() - LENGTH_PRECISION_BITS, 0)
    values += [0] * (-length % granularity)
    try:
        cells = bytearray(values)
    except (TypeError, ValueError):
        return None
    finally:
        del values[length:]
    # `bytearray` converts True to 1, so the types must be checked. Every documented way to check
    # them takes at least four times as long as the conversion. Skip the check if the allocation
    # size already proves that every value is an `int`.
    has_integer_allocation = cells.__alloc__() == measure_integer_allocation(len(cells))
    if not (has_integer_allocation or set(map(type, values)) <= {int}):
        return None
    del cells[length:]
    return cells


@cache
def measure_integer_allocation(length: int) -> int | None:
    """Returns the allocation size of a `bytearray` built from a list of `length` `int` objects.

    For such a list, CPython allocates the buffer once. If any element has another type, including
    `bool`, CPython restarts the conversion and grows the buffer incrementally, which gives a
    different size. This is an implementation detail, so the function verifies it, and returns
    `None` if a boolean does not change the size.
    """
    integers = [1] * (length - 1)
    allocation = bytearray([*integers, 1]).__alloc__()
    for values in ([True, *integers], [*integers, True]):
        if bytearray(values).__alloc__() == allocation:
            return None
    return allocation
