"""Computes the polynomials and constants of the elementary functions. It needs mpmath.

    python toolchain/coefficients.py > host-crate/src/spec/math/coefficients.rs && cargo fmt

Each polynomial is a least-squares fit at Chebyshev nodes, weighted so that it minimises the relative error of the
function's result. That is close to the minimax polynomial. The coefficients are rounded one at a time, from the lowest
degree up, and the others are fitted again to make up for each rounding.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 120
NODES = 120
SIGNIFICANT_BITS = {"single": 24, "double": 53}
Real = Callable[[mp.mpf], mp.mpf]


def rounded(value: mp.mpf, bits: int) -> mp.mpf:
    with mp.workprec(bits):
        return +value


def literal(value: mp.mpf, bits: int) -> str:
    """The shortest decimal that rounds to `value`."""
    candidates = (f"{float(value):.{digits}e}" for digits in range(17))
    return next(text for text in candidates if rounded(mp.mpf(text), bits) == value).replace("e+", "e")


def fit(target: Real, weight: Real, low: mp.mpf, high: mp.mpf, terms: int, bits: int) -> tuple[list, mp.mpf]:
    """The coefficients, and the greatest weighted error."""
    nodes = [(low + high + (high - low) * mp.cospi((i + mp.mpf(0.5)) / NODES)) / 2 for i in range(NODES)]
    columns = [[weight(x) * x**power for x in nodes] for power in range(terms)]
    residual = [weight(x) * target(x) for x in nodes]
    gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
    coefficients = []
    for first in range(terms):
        right = mp.matrix([mp.fdot(column, residual) for column in columns[first:]])
        coefficients.append(rounded(mp.lu_solve(gram[first:, first:], right)[0], bits))
        residual = [r - coefficients[-1] * c for r, c in zip(residual, columns[first], strict=True)]
    return coefficients, max(map(abs, residual))


def table(name: str, doc: str, values: dict[str, list]) -> None:
    print(f"\n/// {doc}\npub const {name}: Coefficients = Coefficients {{")
    for kind, bits in SIGNIFICANT_BITS.items():
        print(f"    {kind}: &[{', '.join(literal(value, bits) for value in values[kind])}],")
    print("};")


def polynomial(name: str, doc: str, target: Real, weight: Real, span: tuple, terms: tuple[int, int]) -> None:
    values, errors = {}, []
    for (kind, bits), count in zip(SIGNIFICANT_BITS.items(), terms, strict=True):
        if count:
            values[kind], error = fit(target, weight, mp.mpf(span[0]), mp.mpf(span[1]), count, bits)
            errors.append(f"2^{float(mp.log(error, 2)):.1f} in `f{32 if bits == 24 else 64}`")
        else:
            values[kind] = []
    table(name, f"{doc}\n/// The relative error is {' and '.join(errors)}.", values)


def odd_polynomial(name: str, function: str, bound: mp.mpf, shown: str, terms: tuple[int, int]) -> None:
    f = getattr(mp, function)
    polynomial(
        name,
        f"`{function}(x) = x + x^3 P(x^2)`, for `|x| <= {shown}`.",
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        (0, bound**2),
        terms,
    )


def parts(name: str, doc: str, value: mp.mpf, count: int) -> None:
    """Each part is rounded down, so that all are positive, and their products with an infinity or a zero have one sign."""
    values: dict[str, list] = {kind: [] for kind in SIGNIFICANT_BITS}
    for kind, bits in SIGNIFICANT_BITS.items():
        for _ in range(count):
            values[kind].append(mp.fsub(value, sum(values[kind]), prec=bits, rounding="f"))
    table(name, f"{doc}, as a sum of {count} positive floats.", values)


print("//! Written by `toolchain/coefficients.py`. Polynomials start with the constant term.")
print('#![allow(clippy::approx_constant, clippy::excessive_precision, reason = "the script rounds them")]')
print("\nuse super::polynomial::Coefficients;")

# A rounded quotient can leave a reduced argument slightly outside its interval.
MARGIN = mp.mpf("1.001")
EIGHTH_TURN = mp.pi / 4 * mp.mpf("1.01")
FRACTIONS = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
SQUARES = (0, (FRACTIONS[1] / (2 + FRACTIONS[1])) ** 2 * MARGIN)
TWO_LOG2_E = 2 / mp.ln2

parts("LN_2", "`log(2)`", mp.ln2, 2)
parts("LOG10_2", "`log10(2)`", mp.log10(2), 2)
parts("HALF_PI", "`pi / 2`", mp.pi / 2, 3)
parts("TWO_LOG2_E", "`2 / log(2)`", TWO_LOG2_E, 2)
parts("TWO_THIRDS_LOG2_E", "`2 / (3 log(2))`", TWO_LOG2_E / 3, 2)

polynomial(
    "EXP",
    "`exp(x) = 1 + x + x^2 P(x)`, for `|x| <= log(2) / 2`.",
    lambda x: (mp.expm1(x) - x) / x**2,
    lambda x: x**2 / mp.expm1(x),
    (-mp.ln2 / 2 * MARGIN, mp.ln2 / 2 * MARGIN),
    (5, 10),
)
polynomial(
    "HALF_EXPM1",
    "`(exp(2x) - 1) / 2 = x + x^2 P(x)`, for `|x| <= log(2) / 4`.",
    lambda x: (mp.expm1(2 * x) / 2 - x) / x**2,
    lambda x: 2 * x**2 / mp.expm1(2 * x),
    (-mp.ln2 / 4 * MARGIN, mp.ln2 / 4 * MARGIN),
    (5, 10),
)
polynomial(
    "EXP2",
    "`2^x = 1 + x P(x)`, for `|x| <= 1/2`.",
    lambda x: (2**x - 1) / x,
    lambda x: x / 2**x,
    (-MARGIN / 2, MARGIN / 2),
    (6, 11),
)
polynomial(
    "LOG",
    "`log(1 + x) = x + x^2 P(x)`, for `1 + x` between `sqrt(1/2)` and `sqrt(2)`.",
    lambda x: (mp.log1p(x) - x) / x**2,
    lambda x: x**2 / mp.log1p(x),
    FRACTIONS,
    (9, 20),
)
polynomial(
    "RECIPROCAL",
    "`1 / (2 + x) = P(x)`, over the same interval.",
    lambda x: 1 / (2 + x),
    lambda x: 2 + x,
    FRACTIONS,
    (6, 0),
)
polynomial(
    "ATANH_FROM_CUBE",
    "`2 atanh(x) / log(2) = x (2 / log(2) + x^2 P(x^2))`, for `|x| <= 0.172`.",
    lambda z: TWO_LOG2_E * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
    lambda z: z / TWO_LOG2_E,
    SQUARES,
    (4, 0),
)
polynomial(
    "ATANH_FROM_FIFTH",
    "`2 atanh(x) / log(2) = x (2 / log(2) + x^2 (2 / (3 log(2)) + x^2 P(x^2)))`, for `|x| <= 0.172`.",
    lambda z: TWO_LOG2_E * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
    lambda z: z**2 / TWO_LOG2_E,
    SQUARES,
    (0, 7),
)
polynomial(
    "COS",
    "`cos(x) = 1 + x^2 P(x^2)`, for `|x| <= pi / 4`.",
    lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
    lambda z: z / mp.cos(mp.sqrt(z)),
    (0, EIGHTH_TURN**2),
    (4, 7),
)
odd_polynomial("SIN", "sin", EIGHTH_TURN, "pi / 4", (3, 6))
odd_polynomial("TAN", "tan", EIGHTH_TURN, "pi / 4", (7, 15))
odd_polynomial("ARCSIN", "asin", mp.mpf(0.5), "1/2", (5, 12))
odd_polynomial("ARCTAN", "atan", mp.mpf(1), "1", (9, 20))

WORDS = 19
with mp.workprec(64 * WORDS + 64):
    digits = int(mp.ldexp(2 / mp.pi, 64 * WORDS))
words = ", ".join(f"0x{digits >> 64 * i & (1 << 64) - 1:016x}" for i in reversed(range(WORDS)))
print("\n/// The binary digits of `2 / pi` after the point, the most significant first.")
print(f"pub const TWO_OVER_PI: [u64; {WORDS}] = [{words}];")
