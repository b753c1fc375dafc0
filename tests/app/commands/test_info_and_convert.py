import json

import numpy as np

from tests.recordings.takes import contents, random_batches, write_take


def test_info_on_an_unfinished_file_warns_beside_its_json(run, tmp_path):
    batches = random_batches(4)
    write_take(tmp_path / "a.aedat4", batches, finalise=False)
    result = run("info", tmp_path / "a.aedat4", "--json")
    assert json.loads(result.stdout) == {
        "width": 40,
        "height": 30,
        "events": 2000,
        "on": sum(batch.events.p.sum() for batch in batches),
        "t_first": batches[0].events.t[0],
        "t_last": batches[-1].events.t[-1],
        "frames": 4,
        "imu": 10,
        "triggers": 8,
        "colour": "RGBG",
        "camera": "",
        "simulated": False,
        "size_inferred": False,
    }
    assert "Warning: a.aedat4 was never finalised" in result.stderr


def test_convert_a_stretch_then_read_its_info(run, tmp_path):
    batches = random_batches(4)
    write_take(tmp_path / "a.aedat4", batches)
    start, stop = (batches[number].imu["t"][0] for number in (1, 3))
    arguments = "convert", tmp_path / "a.aedat4", tmp_path / "b.npy"
    run(*arguments, "--start", start, "--stop", stop)
    assert "already exists" in run(*arguments, fails=True).stderr
    assert np.load(tmp_path / "b.npy").tobytes() == contents(batches[1:3])["events"]
    rows = run("info", tmp_path / "b.npy").stdout
    assert all(text in rows for text in ("40×30", "RGBG", "1,000 ("))


def test_a_missing_file_gets_one_line(run, tmp_path):
    assert "does not exist" in run("info", tmp_path / "a.aedat4", fails=True).stderr
