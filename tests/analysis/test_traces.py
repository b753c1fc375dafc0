import numpy as np

import evstudio
from evstudio.analysis.traces import trace_overview, traces_between
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Batch
from tests.samples import SMALL, random_events


def test_thinning_keeps_peaks_and_rare_triggers_and_zoom_gives_all(tmp_path):
    events = random_events(duration_us=100_000_000, start=0)
    imu, triggers = np.zeros(100_000, IMU_DTYPE), np.zeros(20_000, TRIGGER_DTYPE)
    imu["t"], triggers["t"] = np.arange(0, 10**8, 1000), np.arange(0, 10**8, 5000)
    imu["rotation_deg_s"][54_321, 1], imu["acceleration_g"][7_777, 2] = 90, -4
    triggers["kind"], triggers["kind"][12_345] = 6, 1
    with Aedat4Writer(tmp_path / "a.aedat4", SMALL, imu=True, triggers=True) as writer:
        writer.write(Batch(events, (), imu, triggers))
    recording = evstudio.open(tmp_path / "a.aedat4")
    overview = trace_overview(recording)

    whole = traces_between(recording, 0, 10**8, 300, overview)
    assert len(whole.imu) < 1000 > len(whole.triggers)
    assert {imu["t"][54_321], imu["t"][7_777]} <= set(whole.imu["t"])
    assert whole.triggers["t"][whole.triggers["kind"] == 1].tolist() == [12_345 * 5000]
    close = traces_between(recording, 5_000_000, 5_100_000, 300, overview)
    assert np.array_equal(close.imu, imu[4980:5120])
