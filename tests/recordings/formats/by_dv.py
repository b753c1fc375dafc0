"""dv-processing as an independent reader and writer."""

import dv_processing as dv
import numpy as np

from evstudio import Events, Sensor
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, Batch, Frame


def read_with_dv(path):
    """The whole file, as one batch."""
    file = dv.io.MonoCameraRecording(str(path))
    array = np.concatenate([store.numpy() for store in iter(file.getNextEventBatch, None)])
    events = Events(
        *(array[name] for name in array.dtype.names), Sensor(*file.getEventResolution())
    )
    frames, imu, triggers = [], [], []
    while file.isFrameStreamAvailable() and (frame := file.getNextFrame()) is not None:
        pixels = frame.image[..., ::-1] if frame.image.ndim == 3 else frame.image
        exposure_us = round(frame.exposure.total_seconds() * 1e6)
        corner = frame.positionX, frame.positionY
        frames.append(Frame(frame.timestamp, pixels.copy(), exposure_us, *corner))
    while file.isImuStreamAvailable() and (samples := file.getNextImuBatch()) is not None:
        for sample in samples:
            sensors = ("accelerometer", "gyroscope", "magnetometer")
            vectors = ([getattr(sample, name + axis) for axis in "XYZ"] for name in sensors)
            imu.append((sample.timestamp, sample.temperature, *vectors))
    while file.isTriggerStreamAvailable() and (marks := file.getNextTriggerBatch()) is not None:
        triggers += [(mark.timestamp, mark.type.value) for mark in marks]
    return Batch(events, tuple(frames), np.array(imu, IMU_DTYPE), np.array(triggers, TRIGGER_DTYPE))


def write_with_dv(path, packets, compression="LZ4", images=()):
    """`packets` are lists of (t, x, y, p), which dv does not check, on a 40×30 sensor."""
    config = dv.io.MonoCameraWriter.Config("by_dv", getattr(dv.CompressionType, compression))
    config.addFrameStream((40, 30))
    config.addEventStream((40, 30))
    writer = dv.io.MonoCameraWriter(str(path), config)
    for rows in packets:
        events = dv.EventPacket.EventVector([dv.Event(*row) for row in rows])
        writer.writeEventPacket(dv.EventPacket(events))
    for t, image in enumerate(images):
        writer.writeFrame(dv.Frame(t, image))
    return path
