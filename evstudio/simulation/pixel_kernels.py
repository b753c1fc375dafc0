"""The loops of the pixel model. Images are flat, and times count from the start of a step."""

import math

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import float_kernel, kernel

Floats = NDArray[np.float32]
Firings = tuple[NDArray[np.int32], NDArray[np.int32]]
"""One step's events in no order: microseconds into it, and 2 · pixel number + polarity."""
Columns = tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.uint16], NDArray[np.bool_]]


@float_kernel
def through_filters(light: Floats, weights: Floats) -> Floats:
    """seen[y, x] = Σ weights[plane, y mod 2, x] · light[plane, y, x]."""
    _, height, width = light.shape
    seen = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            seen[y, x] = (
                weights[0, y & 1, x] * light[0, y, x]
                + weights[1, y & 1, x] * light[1, y, x]
                + weights[2, y & 1, x] * light[2, y, x]
            )
    return seen


@float_kernel
def _log(value: np.float32) -> np.float32:
    """ln(m · 2^e) = e · ln 2 + 2 · (s + s³/3 + s⁵/5 + s⁷/7), with s = (m − 1) / (m + 1).

    With m between √½ and √2 this is as exact as float32, and unlike `np.log` it is vectorised.
    """
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # The bits of √½.
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    square = s * s
    tail = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    return np.float32(exponent) * np.float32(math.log(2)) + s * (np.float32(2) + square * tail)


@float_kernel
def follow(
    light: Floats,
    voltage: Floats,
    slope: Floats,
    step_us: np.float32,
    lag_us: np.float32,
    dim_lag_us: np.float32,
    leak_per_us: np.float32,
) -> bool:
    """The photoreceptor: voltage += (log light − voltage) · step / (step + τ).

    τ = lag + dim lag / light. Below a tenth of the step it is taken as 0: what it held back would
    be spread over all of the next step. `slope` becomes the rise per microsecond, with the leak.
    Says whether all light was finite and above 0.
    """
    valid = True
    for pixel in range(len(light)):
        valid &= (light[pixel] > np.float32(0)) & (light[pixel] < np.float32(np.inf))
        seen, before = light[pixel], voltage[pixel]
        # Both are multiplied by the light, which saves a division.
        tau, step = lag_us * seen + dim_lag_us, step_us * seen
        settling = step + tau if np.float32(10) * tau > step else step
        rise_per_us = (_log(seen) - before) * seen / settling
        voltage[pixel] = before + rise_per_us * step_us
        # A rise that rounding lost from the voltage would else add up for ever.
        slope[pixel] = (rise_per_us if voltage[pixel] != before else np.float32(0)) + leak_per_us
    return valid


@float_kernel
def amplify(
    slope: Floats,
    change: Floats,
    blind_us: Floats,
    on: Floats,
    off: Floats,
    crossed: NDArray[np.bool_],
    step_us: np.float32,
) -> None:
    """change += slope · the time for which the pixel is not blind. Marks those past a threshold."""
    zero = np.float32(0)
    for pixel in range(len(slope)):
        awake_us = step_us - blind_us[pixel]
        reached = change[pixel] + slope[pixel] * (awake_us if awake_us > zero else zero)
        change[pixel] = reached
        blind_us[pixel] = -awake_us if awake_us < zero else zero
        crossed[pixel] = (reached >= on[pixel]) | (reached <= -off[pixel])


@kernel
def fire(
    crossed: NDArray[np.intp],
    slope: Floats,
    change: Floats,
    blind_us: Floats,
    on: Floats,
    off: Floats,
    step_us: int,
    refractory_us: int,
) -> Firings:
    """An event where the change met its threshold, at step − (|change| − threshold) / |slope|.

    The change is then held at 0 for the refractory period, and rises again at the same slope.
    """
    room = 0
    for pixel in crossed:
        room += 2 + int(abs(slope[pixel]) * step_us / min(on[pixel], off[pixel]))
    delays_us, codes = np.empty(room, np.int32), np.empty(room, np.int32)
    count = 0
    for pixel in crossed:
        rate, reached = np.float64(slope[pixel]), np.float64(change[pixel])
        us_per_rise = 1 / rate
        wake_us = 0.0
        while reached >= on[pixel] or reached <= -off[pixel]:
            rising = reached > 0
            since_us = (reached - (on[pixel] if rising else -off[pixel])) * us_per_rise
            # A pixel that a new bias left beyond its threshold fires at once.
            delay_us = step_us - since_us if 0 <= since_us <= step_us else 0.0
            delays_us[count] = min(int(delay_us), step_us - 1)
            codes[count] = 2 * pixel + rising
            count += 1
            wake_us = delay_us + refractory_us
            reached = rate * max(step_us - wake_us, 0.0)
        change[pixel] = reached
        blind_us[pixel] = max(wake_us - step_us, 0.0)
    return delays_us[:count], codes[:count]


@kernel
def noise(
    rng: np.random.Generator,
    light: Floats,
    dark_hz: float,
    halving_light: float,
    hot: NDArray[np.int64],
    hot_hz: NDArray[np.float64],
    step_us: int,
) -> Firings:
    """Poisson events of either polarity: at dark / (1 + light / halving), and of the hot pixels."""
    drawn = rng.poisson(dark_hz * len(light) * step_us / 1e6)
    bursts = np.array([rng.poisson(rate * step_us / 1e6) for rate in hot_hz], np.int64)
    codes = np.empty(drawn + bursts.sum(), np.int32)
    count = 0
    for _ in range(drawn):
        pixel = int(rng.random() * len(light))
        if rng.random() * (1 + light[pixel] / halving_light) < 1:
            codes[count] = 2 * pixel
            count += 1
    for index, pixel in enumerate(hot):
        codes[count : count + bursts[index]] = 2 * pixel
        count += bursts[index]
    delays_us = np.empty(count, np.int32)
    for index in range(count):
        delays_us[index] = int(rng.random() * step_us)
        codes[index] += rng.random() < 0.5
    return delays_us, codes[:count]


@kernel
def read_out(
    delays_us: NDArray[np.int32],
    codes: NDArray[np.int32],
    ready: NDArray[np.int64],
    inside: NDArray[np.bool_],
    start: int,
    step_us: int,
    refractory_us: int,
    width: int,
) -> Columns:
    """The events of the pixels `inside`, in time order by a counting sort.

    Noise joins the signal here, so the refractory period is held once more: `ready` is the time
    from which each pixel may give its next event.
    """
    places = np.zeros(step_us + 1, np.uint32)
    for delay_us in delays_us:
        places[delay_us + 1] += 1
    for delay_us in range(step_us):
        places[delay_us + 1] += places[delay_us]
    ordered = np.empty(len(codes), np.int64)
    for index, delay_us in enumerate(delays_us):
        ordered[places[delay_us]] = np.int64(delay_us) << 32 | codes[index]
        places[delay_us] += 1
    x, y = np.empty(len(codes), np.uint16), np.empty(len(codes), np.uint16)
    on = np.empty(len(codes), np.bool_)
    count, per_width = 0, 1 / width
    for entry in ordered:
        t, pixel = start + (entry >> 32), (entry & 0xFFFFFFFF) >> 1
        if inside[pixel] and t >= ready[pixel]:
            ready[pixel] = t + refractory_us
            row = int((pixel + 0.5) * per_width)
            ordered[count], x[count], y[count], on[count] = t, pixel - row * width, row, entry & 1
            count += 1
    return ordered[:count], x[:count], y[:count], on[:count]
