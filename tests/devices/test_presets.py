"""Bias presets, saved by us and exported from jAER."""

import dv_processing as dv
import pytest

from evstudio.devices.presets import read_preset, save_preset
from evstudio.jobs.errors import InputError
from evstudio.recordings.biases import thresholds


def jaer(**values):
    entries = "".join(
        f'<entry key="Davis346red.AddressedIPotCF.OnBn.{key}" value="{value}"/>'
        for key, value in values.items()
    )
    return f"<preferences><map>{entries}</map></preferences>"


def test_a_preset_comes_back_and_is_not_replaced_unasked(tmp_path):
    path, biases = tmp_path / "dim.json", {"On": (5, 200), "diff_on": (-20,)}
    save_preset(str(path), biases)
    with pytest.raises(InputError, match="dim"):
        save_preset(path, {})
    assert read_preset(str(path)) == biases
    save_preset(path, {"On": (1, 2)}, overwrite=True)
    assert read_preset(path) == {"On": (1, 2)}


def test_jaer_file_gives_every_davis346_bias(real_recording):
    biases = read_preset(real_recording("jaer-davis346-colour.xml"))
    davis = dv.io.camera.DAVIS
    assert set(biases) == {*davis.Davis346BiasCF.__members__, *davis.Davis346BiasVDAC.__members__}
    assert biases["Refractory"] == (4, 25)  # libcaer's default too
    assert biases["ApsOverflowLevel"] == (27,)
    assert thresholds(biases) == pytest.approx((0.217, -0.262), abs=0.001)


def test_jaer_counts_coarse_steps_the_other_way(tmp_path):
    (tmp_path / "a.xml").write_text(jaer(BitValueCoarse=1, BitValueFine=45))
    assert read_preset(tmp_path / "a.xml") == {"On": (6, 45)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bad.xml", "<preferences>"),
        ("bad.xml", jaer()),
        ("bad.xml", jaer(BitValueCoarse=1)),
        ("bad.xml", jaer(BitValueCoarse=8, BitValueFine=1)),
        ("bad.xml", jaer(BitValueCoarse="x", BitValueFine=1)),
        ("bad.json", '{"version": 1}'),
        ("bad.json", '{"version": 2, "biases": {}}'),
        ("bad.json", '{"version": 1, "biases": {"On": [1.5]}}'),
    ],
)
def test_a_bad_preset_is_refused_by_name(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        read_preset(tmp_path / name)
