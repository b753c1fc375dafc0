"""Numbers as people read them."""


def duration(us: float) -> str:
    if us >= 1e6:
        return f"{us / 1e6:,.2f} s"
    return f"{us / 1e3:.4g} ms" if us >= 1e3 else f"{us:.0f} µs"


def with_prefix(value: float, unit: str) -> str:
    for size, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= 0.9995 * size:
            return f"{value / size:.3g} {prefix}{unit}"
    return f"{value:.3g} {unit}"


def seconds_between(start: int, stop: int, origin: int) -> str:
    return f"{(start - origin) / 1e6:z.3f} – {(stop - origin) / 1e6:z.3f} s"


def time_left(seconds: float) -> str:
    for size, unit in ((86_400, "days"), (3_600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"
