"""Small functions in a form that the compiler can vectorise."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.state import BLOCK, Record

#: Stands in for a divisor of zero, where the dividend is then zero too.
TINY = 1e-300

_LN2 = math.log(2.0)
# Adding this leaves a number's nearest whole number, plus the exponent's bias, in its low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
_TAYLOR = tuple(1 / math.factorial(order) for order in range(10))


@intrinsic  # type: ignore[untyped-decorator]
def _low_bits_as_exponent(_context: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(64))
        return builder.bitcast(builder.shl(bits, ir.IntType(64)(52)), ir.DoubleType())

    return types.float64(types.float64), generate


@compiled
def exp(x: float) -> float:
    """e**x within a relative 1e-11. The C library's takes one number at a time."""
    x = greater(x, -200.0)
    rounded = x * (1 / _LN2) + _ROUNDER
    r = x - (rounded - _ROUNDER) * _LN2
    c = _TAYLOR
    square = r * r
    odd = (((c[9] * square + c[7]) * square + c[5]) * square + c[3]) * square + c[1]
    even = (((c[8] * square + c[6]) * square + c[4]) * square + c[2]) * square + c[0]
    power_of_two: float = _low_bits_as_exponent(rounded)
    return (odd * r + even) * power_of_two


# Python's min and max also look out for NaN, which costs three instructions for one.
@compiled
def lesser(a: float, b: float) -> float:
    return a if a < b else b


@compiled
def greater(a: float, b: float) -> float:
    return a if a > b else b


@compiled
def clip(x: float, low: float, high: float) -> float:
    return lesser(greater(x, low), high)


@compiled
def interpolate(table: Record, x: Record, y: Record) -> None:
    """Set y[i] to the table at x[i], as a sum of one ramp for each sloping segment."""
    start = table.start
    for i in range(BLOCK):
        y[i] = start
    for segment in range(table.segments):
        low, high = table.low[segment], table.high[segment]
        rise, per_width = table.rise[segment], 1.0 / (high - low)
        for i in range(BLOCK):
            y[i] += rise * (1.0 if x[i] >= high else greater(x[i] - low, 0.0) * per_width)
