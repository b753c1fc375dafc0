import numpy as np

from evstudio.analysis.filters import PixelMask


def test_a_mask_is_chosen_and_cleared_and_a_bad_one_leaves_the_view_alone(user, tmp_path):
    panel, flat = user.window.view.filters, user.window.stage.flat
    unfiltered = flat.picture.events
    image = np.zeros(unfiltered.sensor.shape, bool)
    image[:, ::2] = True
    PixelMask.of(image).write(tmp_path / "even.json")
    PixelMask.of(image[:9]).write(tmp_path / "other.json")
    user.click("Filters")
    user.with_file(tmp_path / "even.json", lambda: user.click("Mask"))
    assert panel.mask_name.text() == "even.json"
    assert flat.picture.events == unfiltered[unfiltered.x % 2 == 1]
    user.click("Mask")
    user.with_file(tmp_path / "other.json", lambda: user.click("Mask"))
    assert "other.json is for a sensor of" in user.notice
    assert not panel.mask_switch.isChecked()
    assert flat.picture.events == unfiltered
