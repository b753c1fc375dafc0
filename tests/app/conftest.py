import gc
import shutil
from pathlib import Path

import pytest
import shiboken6

import evstudio
from evstudio.recordings.label_file import LabelFile
from evstudio.simulation.discs import write_sample
from tests.user import User


def pytest_collection_modifyitems(items):
    # The window has its own exception hook, and closing it checks that it logged nothing.
    for item in items:
        if "new_user" in item.fixturenames:
            item.add_marker(pytest.mark.qt_no_exception_capture)


@pytest.fixture(scope="session")
def simulated_once(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated") / "discs.aedat4"
    return path, write_sample(path, seconds=1.0, seed=3)


@pytest.fixture
def simulated(simulated_once, tmp_path):
    """A second of simulated colour events, with no labels."""
    return Path(shutil.copy(simulated_once[0], tmp_path))


@pytest.fixture
def labelled(simulated_once, simulated):
    with evstudio.open(simulated) as recording:
        file = LabelFile(recording)
        file.read()
        file.save(simulated_once[1])
    return simulated


@pytest.fixture
def new_user(qtbot):
    """Starts the window; again to start it anew."""
    users = []
    # As in the program: another thread's collection would destroy widgets under this one's hands.
    gc.disable()

    def start():
        users.append(User(qtbot))
        return users[-1]

    yield start
    gc.enable()
    for user in reversed(users):
        user.close()
        shiboken6.delete(user.window)


@pytest.fixture
def user(new_user, simulated):
    """A user who has opened the simulated recording."""
    user = new_user()
    user.open(simulated)
    return user
