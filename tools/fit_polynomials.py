#!/usr/bin/env python3
"""Derives the constants of the maths library. Needs mpmath.

    tools/fit_polynomials.py | clang-format-19 --assume-filename=c.hpp \\
        > src/lower/math/coefficients.hpp

Each polynomial is a weighted least-squares fit, reweighted towards minimax (Lawson's method). Its
coefficients are rounded from the lowest up, and the rest refitted to absorb each rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
from mpmath import mpf

mp.mp.dps = 100
NODES = 160
REWEIGHTINGS = 12

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Format:
    """A floating-point type of C++."""

    name: str
    digits: int
    width: int
    max_exponent: int
    suffix: str

    def round(self, value: mpf) -> mpf:
        with mp.workprec(self.digits):
            return +value

    def literal(self, value: mpf) -> str:
        mantissa, exponent = float(value).hex().split("p")
        return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


F32 = Format("float", 24, 32, 127, "f")
F64 = Format("double", 53, 64, 1023, "")


@dataclass(frozen=True)
class Fit:
    """A polynomial P close to `target`; `weight` turns its error into that of the final result."""

    name: str
    formula: str
    terms: int
    interval: tuple[float, float]
    target: Function
    weight: Function


def least_squares(xs: list[mpf], ys: list[mpf], weights: list[mpf], powers: range) -> list[mpf]:
    moments, projections = [], []
    for _ in range(2 * powers.stop):
        moments.append(mp.fsum(weights))
        projections.append(mp.fdot(weights, ys))
        weights = [w * x for w, x in zip(weights, xs)]
    gram = mp.matrix([[moments[i + j] for j in powers] for i in powers])
    return list(mp.lu_solve(gram, [projections[i] for i in powers]))


def solve(fit: Fit, form: Format) -> tuple[list[mpf], mpf]:
    """The rounded coefficients, lowest first, and their worst weighted error."""
    low, high = map(mpf, fit.interval)
    xs = [low + (high - low) * (1 - mp.cospi((i + mpf(0.5)) / NODES)) / 2 for i in range(NODES)]
    ys = [fit.target(x) for x in xs]
    scales = [abs(fit.weight(x)) for x in xs]

    def errors(polynomial: list[mpf]) -> list[mpf]:
        return [abs(mp.polyval(polynomial[::-1], x) - y) * s for x, y, s in zip(xs, ys, scales)]

    weights = [s * s for s in scales]
    for _ in range(REWEIGHTINGS):
        misses = errors(least_squares(xs, ys, weights, range(fit.terms)))
        worst = max(misses)
        weights = [w * (miss / worst + 0.05) for w, miss in zip(weights, misses)]

    rounded: list[mpf] = []
    rest = ys
    for power in range(fit.terms):
        rounded.append(form.round(least_squares(xs, rest, weights, range(power, fit.terms))[0]))
        rest = [y - rounded[-1] * x**power for x, y in zip(xs, rest)]
    return rounded, max(errors(rounded))


def exponential_fit(name: str, base: mpf, terms: int) -> Fit:
    reach = float(0.5002 * mp.log(2, base))
    return Fit(name, f"{name}(r) = 1 + r P(r)", terms, (-reach, reach),
               lambda r: (base**r - 1) / r, lambda r: r / base**r)


def odd_fit(name: str, function: Function, reach: float, terms: int) -> Fit:
    return Fit(name, f"{name}(r) = r + r^3 P(r^2)", terms, (0, reach**2),
               lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
               lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)))


def even_fit(name: str, function: Function, reach: float, terms: int) -> Fit:
    return Fit(name, f"{name}(r) = 1 + r^2 P(r^2)", terms, (0, reach**2),
               lambda z: (function(mp.sqrt(z)) - 1) / z, lambda z: z / function(mp.sqrt(z)))


def erf_fit(root: int, reach: float, terms: int, form: Format) -> Fit:
    # Where erfc is below the precision, a first-order weight would allow errors too large for it.
    floor = mp.ldexp(1, -form.digits)
    return Fit("erf", "k (1 - erfc(a)^(1/k)) = a + a P(a), k = erf_root", terms, (0, reach),
               lambda a: root * (1 - mp.root(mp.erfc(a), root)) / a - 1,
               lambda a: a * (mp.erfc(a) + floor) ** (1 - mpf(1) / root) / mp.erf(a))


def erfc_fit(pivot: int, reach: float, terms: int) -> Fit:
    def scaled(u: mpf) -> mpf:
        a = pivot * u / (1 - u)
        return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a)

    return Fit("erfc", "(1 + 2a) exp(a^2) erfc(a) = 1 + u P(u - 1/2), u = a / (a + erfc_pivot)",
               terms, (-0.5, reach / (reach + pivot) - 0.5),
               lambda t: (scaled(t + 0.5) - 1) / (t + 0.5), lambda t: (t + 0.5) / scaled(t + 0.5))


def error_function_settings(form: Format) -> dict[str, int]:
    if form is F32:
        return {"erf_root": 8, "erf_reach": 4, "erfc_pivot": 2, "erfc_reach": 11}
    return {"erf_root": 8, "erf_reach": 6, "erfc_pivot": 4, "erfc_reach": 28}


def fits(form: Format) -> list[Fit]:
    def terms(single: int, double: int) -> int:
        return single if form is F32 else double

    half_ln2, quarter_pi, atanh_reach = 0.3467, 0.793, 0.1716
    mantissas = (-0.2929, 0.4143)
    settings = error_function_settings(form)
    logarithm = odd_fit("atanh", mp.atanh, atanh_reach, 7)
    if form is F32:
        logarithm = Fit("log", "log(1 + f) = f + f^2 P(f)", 8, mantissas,
                        lambda f: (mp.log1p(f) - f) / f**2, lambda f: f * f / mp.log1p(f))
    return [
        exponential_fit("exp", mp.e, terms(6, 11)),
        exponential_fit("exp2", mpf(2), terms(6, 11)),
        exponential_fit("exp10", mpf(10), terms(6, 11)),
        Fit("expm1", "expm1(r) = r + r^2 P(r)", terms(5, 10), (-half_ln2, half_ln2),
            lambda r: (mp.expm1(r) - r) / r**2, lambda r: r * r / mp.expm1(r)),
        logarithm,
        Fit("pow", "atanh(s) = s + s^3 / 3 + s^5 P(s^2)", terms(3, 7), (0, atanh_reach**2),
            lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2, lambda z: z * z),
        Fit("cbrt", "1 / cbrt(1 + f) = P(f)", 5, mantissas,
            lambda f: 1 / mp.cbrt(1 + f), lambda f: mp.cbrt(1 + f)),
        odd_fit("sin", mp.sin, quarter_pi, terms(3, 6)),
        even_fit("cos", mp.cos, quarter_pi, terms(4, 7)),
        odd_fit("tan", mp.tan, quarter_pi, terms(6, 14)),
        odd_fit("asin", mp.asin, 0.5, terms(5, 12)),
        odd_fit("atan", mp.atan, 1, terms(8, 20)),
        odd_fit("sinh", mp.sinh, half_ln2, terms(2, 5)),
        even_fit("cosh", mp.cosh, half_ln2, terms(3, 5)),
        *([odd_fit("tanh", mp.tanh, 0.625, 5)] if form is F32 else []),
        erf_fit(settings["erf_root"], settings["erf_reach"], terms(8, 25), form),
        erfc_fit(settings["erfc_pivot"], settings["erfc_reach"], terms(10, 22)),
    ]


def pieces(value: mpf, count: int, form: Format) -> list[mpf]:
    """Floats of falling size whose sum approaches `value`."""
    result: list[mpf] = []
    for _ in range(count):
        result.append(form.round(value - mp.fsum(result)))
    return result


def two_over_pi_words(form: Format) -> list[str]:
    count = (form.max_exponent - form.digits) // form.width + 5
    with mp.workprec(count * form.width + 64):
        bits = int(mp.ldexp(2 / mp.pi, (count - 1) * form.width))
    return [hex((bits >> (i * form.width)) % 2**form.width) for i in reversed(range(count))]


def print_format(form: Format) -> None:
    def print_array(name: str, values: list[mpf]) -> None:
        print(f"static constexpr std::array {name}{{{', '.join(map(form.literal, values))}}};")

    print(f"template <>\nstruct Coefficients<{form.name}> {{")
    print("// Constants as sums of floats, largest first.")
    for name, value, count in [
        ("ln2", mp.ln2, 2), ("log10_2", mp.log10(2), 2), ("log2_e", 1 / mp.ln2, 2),
        ("log10_e", 1 / mp.ln10, 2), ("third", mpf(1) / 3, 2), ("half_pi", mp.pi / 2, 3),
    ]:
        print_array(name, pieces(value, count, form))
    print("// The bits of 2 / pi, after one word for its integer part.")
    words = ", ".join(two_over_pi_words(form))
    word = f"std::uint{form.width}_t"
    print(f"static constexpr auto two_over_pi = std::to_array<{word}>({{{words}}});\n")
    for name, setting in error_function_settings(form).items():
        print(f"static constexpr int {name} = {setting};")
    print()
    for fit in fits(form):
        coefficients, error = solve(fit, form)
        print(f"// {fit.formula}; error 2^{float(mp.log(error, 2)):.1f}")
        print_array(fit.name, coefficients)
    print("};\n")


def main() -> None:
    print("// Written by tools/fit_polynomials.py: change that, not this.")
    print("#pragma once\n\n#include <array>\n#include <concepts>\n#include <cstdint>\n")
    print("namespace tessel::lower::math {\n")
    print("/// Polynomials list their lowest coefficient first. Errors are relative to the result.")
    print("template <std::floating_point T>\nstruct Coefficients;\n")
    print_format(F32)
    print_format(F64)
    print("}  // namespace tessel::lower::math")


if __name__ == "__main__":
    main()
