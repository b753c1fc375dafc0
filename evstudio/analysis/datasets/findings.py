"""An agreement in words, for the window and the terminal."""

from evstudio.analysis.datasets.agreement import Agreement

HEADINGS = ("A", "B", "Class", "Time overlap %", "IoU", "Centre error px", "Radius error px")


def summary(agreement: Agreement) -> dict[str, str]:
    pairs, events = agreement.pairs, agreement.per_event
    facts = {
        "Tracks": f"{len(pairs):,} matched, {len(agreement.only_a):,} only in A, "
        f"{len(agreement.only_b):,} only in B"
    }
    if pairs:
        facts["Mean IoU"] = f"{sum(pair.iou for pair in pairs) / len(pairs):.3f}"
    if any(agreement.recording_class):
        a, b = agreement.recording_class
        facts["Recording class"] = _classes(a or "none", b or "none")
    if events:
        facts["Events compared"] = f"{events.events:,}, " + (
            "in the ranges that are complete in both"
            if events.within_complete
            else "the whole recording, since no range is complete in both"
        )
    if events and events.agreement is not None:
        facts["Same class"] = f"{events.agreement:.2%}"
        undefined = "undefined, since both give all events one class"
        facts["Cohen's kappa"] = undefined if events.kappa is None else f"{events.kappa:.3f}"
    return facts


def findings(agreement: Agreement) -> list[tuple[list[str], int]]:
    """Cells under `HEADINGS`, and the moment to look at. Unmatched tracks lead, then the worst."""
    rows = [
        *(([f"#{each.id}", "missing", each.class_name], each.worst_t) for each in agreement.only_a),
        *((["missing", f"#{each.id}", each.class_name], each.worst_t) for each in agreement.only_b),
    ]
    for pair in sorted(
        agreement.pairs,
        key=lambda pair: (pair.class_a == pair.class_b, pair.iou * pair.time_overlap),
    ):
        names = f"#{pair.id_a}", f"#{pair.id_b}", _classes(pair.class_a, pair.class_b)
        overlaps = f"{100 * pair.time_overlap:.1f}", f"{pair.iou:.3f}"
        errors = f"{pair.centre_error_px:.2f}", f"{pair.radius_error_px:.2f}"
        rows.append(([*names, *overlaps, *errors], pair.worst_t))
    for period in agreement.periods:
        cells = ["periods", "periods", period.class_name, f"{100 * period.time_overlap:.1f}"]
        rows.append((cells, period.worst_t))
    return [(cells + [""] * (len(HEADINGS) - len(cells)), t) for cells, t in rows]


def _classes(a: str, b: str) -> str:
    return a if a == b else f"{a} ≠ {b}"
