"""Predictions held against labels, event by event, to colour the views."""

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.membership import classes_of
from evstudio.analysis.selection import Classes
from evstudio.recordings.events import Events
from evstudio.recordings.labels import Labels

NAMES = ("missed", "found", "false alarm", "not labelled", "wrong class")
"""In the order of the palette, whose second colour is green."""
MISSED, FOUND, FALSE_ALARM, NOT_LABELLED, WRONG_CLASS = range(1, 6)


def verdicts(predicted: Classes, labels: Labels) -> Classes:
    """Outside the complete ranges, a prediction where nothing is drawn is no false alarm."""
    own_number = np.array([0, *(labels.class_number(name) for name in predicted.names)], np.uint16)

    def judge(events: Events) -> NDArray[np.uint8]:
        said, truth = own_number[predicted.of(events)], classes_of(events, labels)
        unasked = np.full(len(events), NOT_LABELLED)
        for start, last in labels.complete:
            unasked[slice(*events.t.searchsorted((start, last + 1)))] = FALSE_ALARM
        cases = [(truth == 0) & (said == 0), truth == 0, said == 0, said == truth]
        return np.select(cases, [0, unasked, MISSED, FOUND], WRONG_CLASS).astype(np.uint8)

    several = len({*predicted.names, *labels.classes}) > 1
    return Classes(NAMES if several else NAMES[:-1], judge)
