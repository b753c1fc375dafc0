"""The GRBL driver on a virtual board, over a link that can be watched and upset."""

import pytest

from evstudio.devices.rigs.grbl.driver import Grbl
from evstudio.devices.rigs.profile import Axis, RigProfile
from evstudio.devices.rigs.route import Move, Route
from evstudio.devices.rigs.virtual.board import VirtualBoard
from evstudio.devices.rigs.virtual.links import SimulatedLink


def axis(letter="X", **values):
    usual = {"least": -50, "most": 50, "max_speed": 20, "max_acceleration": 50}
    return Axis(name=letter, letter=letter, **usual | values)


def profile(*axes, **values):
    return RigProfile(name="Table", axes=axes or (axis("X"), axis("Y")), **values)


TABLE = profile(sync_pin=True)
HOMED = profile(axis("X", least=0), axis("Y", least=0, scale=-2), switches=True)
LONG = Route((0, 0), (Move((40, 0), 15), Move((0, 10), 15)))


class WatchedLink(SimulatedLink):
    """Keeps what is written. `heard` and `said` may alter the bytes on their way in and out."""

    def __init__(self, board):
        super().__init__(board)
        self.written = []
        self.heard = self.said = lambda data: data
        self.most_unanswered = 0
        self._lengths = []
        self._due = None

    def after(self, seconds, action):
        self._due = (self.now() + seconds, action)

    def restart(self):
        self.board.write(b"\x18")

    @property
    def lines(self):
        return [data for _, data in self.written if data.endswith(b"\n")]

    def write(self, data):
        self.written.append((self.now(), data))
        if data.endswith(b"\n"):
            self._lengths.append(len(data))
            self.most_unanswered = max(self.most_unanswered, sum(self._lengths))
        super().write(self.said(data))

    def read(self, timeout_s):
        if self._due and self.now() >= self._due[0]:
            (_, action), self._due = self._due, None
            action()
        data = super().read(min(timeout_s, self._due[0] - self.now()) if self._due else timeout_s)
        del self._lengths[: data.count(b"ok\r") + data.count(b"error")]
        return self.heard(data)


def connect(version="1.1h", rig_profile=TABLE, zero=True, board=None):
    link = WatchedLink(board or VirtualBoard(rig_profile, version))
    rig = Grbl(link, rig_profile)
    if zero:
        rig.zero()
    return rig, link


def place(link):
    return link.board.place_at(link.now())


def at_rest(link):
    """Lets the board run on, with no driver listening."""
    before = place(link)
    link.board.read_at(link.now() + 5)
    return place(link) == before


def near(position):
    return pytest.approx(position, abs=0.01)


def running_board(version, data, seconds):
    """A board whose banner went out before anyone listened."""
    board = VirtualBoard(TABLE, version)
    board.read_at(1)
    board.write(data)
    board.read_at(1 + seconds)
    return board
