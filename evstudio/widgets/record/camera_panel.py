"""What the connected camera reads out, and its biases."""

from PySide6.QtWidgets import QWidget

from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import Form
from evstudio.widgets.common.parts import Button, column, hint, section
from evstudio.widgets.common.value import follow
from evstudio.widgets.record.bias_panel import BiasPanel
from evstudio.widgets.record.session import Session


class CameraPanel(QWidget):
    """Offers only what the camera says that it can do."""

    def __init__(self, bench: Bench, session: Session) -> None:
        super().__init__()
        self._bench, self._session = bench, session
        self.biases = BiasPanel(bench, session)
        self.form = Form(session.settings, ("frames", "exposure_us", "imu", "triggers"))
        self._nothing = hint()
        self._region = hint()
        self._region_button = Button(bench.actions["camera_region"])
        self._bias_section = section("Biases", self.biases)
        self._read_out = section("Read-out", self.form, self._region, self._region_button)
        self.setLayout(column(self._nothing, self._bias_section, self._read_out, spacing=16))
        bench.on("camera_region", self._switch_region)
        follow(self._show, session.info, session.settings, bench.region)

    def _switch_region(self) -> None:
        settings, drawn = self._session.settings, self._bench.region.get()
        settings.change(region=None if settings.get().region else drawn)
        self._bench.region.set(None)

    def _show(self) -> None:
        info, region = self._session.info.get(), self._session.settings.get().region
        can = info.abilities if info else None
        adjustable = bool(can and (can.biases or can.region))
        self._nothing.setHidden(adjustable)
        self._nothing.setText(
            "This source has no settings." if info else "Connect a camera to see its settings."
        )
        self._bias_section.setHidden(not (can and can.biases))
        self._read_out.setHidden(not adjustable)
        self._bench.enable(
            can and can.region and (region or self._bench.region.get()), "camera_region"
        )
        if can is None:
            return
        offered = {
            "frames": can.frames,
            "exposure_us": can.exposure,
            "imu": can.imu,
            "triggers": can.triggers,
        }
        self.form.show_only([name for name, able in offered.items() if able])
        for widget in (self._region, self._region_button):
            widget.setHidden(not can.region)
        how = f"Press {self._bench.keys('region')} and drag on the picture to choose a region."
        self._region.setText(f"Only {region} is read out and recorded." if region else how)
        verb = "Read out the whole sensor" if region else "Read out only the region"
        self._bench.actions["camera_region"].setIconText(verb)
