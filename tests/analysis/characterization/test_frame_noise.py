import json

import numpy as np
import pytest

from evstudio.analysis.characterization import Trial, characterize
from evstudio.analysis.characterization.frames.stacks import stack_frames
from evstudio.analysis.characterization.settings import FrameNoise
from evstudio.jobs.errors import InputError
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.events import Events
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Frame
from evstudio.simulation.frame_pixels import DARK_NOISE, FramePixels
from evstudio.simulation.pixel_model import PixelModel
from evstudio.simulation.scenes.image import ImageScene
from evstudio.simulation.scenes.motion import still
from tests.samples import saved

SENSOR = Sensor(130, 120, "GRGB")
TIMES = range(1000, 13_000, 1000)
EXPOSURES_US = (200, 600, 1000, 1400, 2000, 2200, 3000)


def sweep(folder, shading=0.0, flicker=0.0, bend=0.0):
    """Poisson electrons at 0.1 DN each, read noise 1.2 DN, DSNU 0.8 DN. PRNU differs by channel.

    The frames start on an odd pixel.
    """
    rng = np.random.default_rng(0)
    prnu = np.array([0.01, 0.02, 0.03, 0.015])[SENSOR.channel_map()]
    gains = rng.normal(1, prnu) * (1 - shading * np.linspace(-1, 1, SENSOR.width) ** 2)
    offsets, trials = rng.normal(8, 0.8, SENSOR.shape), []
    for light, exposures_us in (("dark", (200, 3000)), ("even", EXPOSURES_US)):
        for us in exposures_us:
            frames = []
            for t in TIMES:
                lamp = (light == "even") * rng.normal(1, flicker) * (1 - bend * us / 2000)
                levels = rng.normal(offsets + 0.1 * rng.poisson(lamp * us * gains), 1.2)
                frames.append(Frame(t, levels.round().clip(0, 255).astype("u1")[3:, 1:], us, 1, 3))
            path = saved(Events.empty(SENSOR), folder / f"{light}-{us}.aedat4", frames)
            trials.append(Trial(path, {"light": light}))
    return trials


def found(result, name):
    return [channel[name]["mean"] for channel in result.values["channels"].values()]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("sweep"))


@pytest.mark.parametrize("shape", [(7, 9), (6, 5, 3)])
def test_a_stack_is_the_plain_mean_and_variance_of_its_longest_run(shape):
    images = np.random.default_rng(0).integers(0, 256, (9, *shape), np.uint8)
    exposures_us = [50, 50, 900, 901, 900, 899, 900, 50, 50]
    frames = [Frame(0, *each) for each in zip(images, exposures_us, strict=True)]
    stack, run = stack_frames(frames, SENSOR), images[2:7].reshape(5, *shape[:2], -1).astype(float)
    steps = np.diff(run, axis=0)
    assert (stack.frames, stack.passed_over, stack.exposure_us) == (5, 4, 900)
    assert stack.mean == pytest.approx(run.mean(axis=0))
    assert stack.variance == pytest.approx((steps**2).mean(axis=0) / 2)
    shifts = steps[:, 1::2, ::2].mean(axis=(1, 2))
    assert stack.flicker[1, 0] == pytest.approx((shifts**2).mean(axis=0) / 2)


def test_what_was_planted_is_found_in_each_bayer_plane(trials):
    result = characterize("frame-noise", trials)
    assert list(result.values["channels"]) == ["red", "green1", "green2", "blue"]
    assert found(result, "prnu_percent") == pytest.approx([1, 2, 3, 1.5], rel=0.05)
    planted = {"gain_dn_per_e": 0.1, "dsnu_dn": 0.8, "dark_noise_e": 12, "black_level_dn": 8}
    planted |= {"saturation_e": 2200, "snr_max_db": 10 * np.log10(2200)}
    for name, value in planted.items():
        assert found(result, name) == pytest.approx([value] * 4, rel=0.05), name
    assert max(found(result, "linearity_error_percent")) < 0.1
    assert len(result.notes) == 1
    json.dumps(result.values, allow_nan=False)


def test_shading_and_flicker_are_not_taken_for_noise(tmp_path):
    trials = sweep(tmp_path, shading=0.1, flicker=0.02)
    result = characterize("frame-noise", trials)
    assert found(result, "prnu_percent") == pytest.approx([1, 2, 3, 1.5], rel=0.05)
    assert found(result, "gain_dn_per_e") == pytest.approx([0.1] * 4, rel=0.05)
    shaded = characterize("frame-noise", trials, FrameNoise(remove_shading=False))
    assert min(found(shaded, "prnu_percent")) > 3


def test_a_bent_response_has_a_linearity_error_and_no_saturation(tmp_path):
    result = characterize("frame-noise", sweep(tmp_path, bend=0.2))
    assert min(found(result, "linearity_error_percent")) > 3
    assert found(result, "saturation_dn") == [None] * 4
    assert any("does not pass saturation" in note for note in result.notes)


def test_part_of_the_takes_give_what_they_can(trials):
    lit = characterize("frame-noise", trials[2:])
    assert found(lit, "gain_dn_per_e") == pytest.approx([0.1] * 4, rel=0.05)
    assert found(lit, "black_level_dn") == pytest.approx([8] * 4, rel=0.05)
    assert found(lit, "dsnu_dn") == [None] * 4
    dark = characterize("frame-noise", trials[0])
    assert list(dark.headlines) == ["Dark noise", "DSNU"]
    assert list(characterize("frame-noise", trials[4]).headlines) == ["Noise, lit", "PRNU"]
    assert characterize("frame-noise", trials[-1]).headlines == {"Frames": "all clipped or too dim"}


def test_the_light_is_guessed_with_a_note(trials):
    guessed = characterize("frame-noise", [trial.path for trial in trials])
    assert guessed.values == characterize("frame-noise", trials).values
    assert "taken as dark by their level: dark-200.aedat4, dark-3000.aedat4." in guessed.notes[0]
    with pytest.raises(InputError, match="must be dark or even"):
        characterize("frame-noise", Trial(trials[0].path, {"light": "bright"}))


@pytest.mark.parametrize(
    ("colour", "prnu", "dsnu", "noise"), [("RGBG", 0.005, 0.002, 0.008), (None, 0.03, 0.004, 0.012)]
)
def test_the_simulator_s_model_is_recovered(tmp_path, colour, prnu, dsnu, noise):
    sensor = Sensor(90, 80, colour, simulated=True)
    model = PixelModel(gain_variation=prnu, offset_variation=dsnu, frame_noise=noise)
    pixels, trials = FramePixels(sensor, model, 1), []
    steps = [("dark", 1000), *(("even", us) for us in (400, 1200, 1600))]
    for number, (light, us) in enumerate(steps * 2):
        scene = ImageScene(np.full((3, 80, 90), light == "even", np.float32), sensor, still)
        frames = [pixels.expose(scene, t, CameraSettings(exposure_us=us)) for t in TIMES]
        path = saved(Events.empty(sensor), tmp_path / f"{number}.aedat4", frames)
        trials.append(Trial(path, {"light": light}))
    channels = characterize("frame-noise", trials).values["channels"]
    assert list(channels) == (["red", "green", "blue"] if colour else ["all"])
    planted = {"prnu_percent": 100 * prnu, "dsnu_dn": 255 * dsnu, "gain_dn_per_e": 255 * noise**2}
    planted["dark_noise_e"] = DARK_NOISE**0.5 / noise
    for channel in channels.values():
        for name, value in planted.items():
            assert channel[name]["mean"] == pytest.approx(value, rel=0.05), name
            assert channel[name]["low"] < channel[name]["high"]


def test_one_frame_and_mixed_sensors_are_named(trials, tmp_path):
    frames = [Frame(t, np.zeros((30, 40), np.uint8), t) for t in (1000, 2000)]
    changing = saved(Events.empty(Sensor(40, 30)), tmp_path / "auto.aedat4", frames)
    with pytest.raises(InputError, match=r"no 2 frames of one exposure in auto\.aedat4"):
        characterize("frame-noise", changing)
    frames = [Frame(t, np.zeros((30, 40), np.uint8)) for t in (1000, 2000)]
    other = saved(Events.empty(Sensor(40, 30)), tmp_path / "other.aedat4", frames)
    assert any("clipped at 0" in note for note in characterize("frame-noise", other).notes)
    with pytest.raises(InputError, match=r"different pixels.*other\.aedat4 is .* 40×30"):
        characterize("frame-noise", [trials[0], other])


def test_a_street_is_not_taken_for_an_even_light(real_recording):
    result = characterize("frame-noise", real_recording("street.aedat4"))
    assert any(note.startswith("Not an even light") for note in result.notes)
