"""Fixed changes to a photo, such as another camera would make, which should change no result."""

import cv2

from maculamap.arrays import jpeg_round_trip, with_gains

CAMERA_CHANGES = {
    "white balance, 10% warmer": with_gains(1.1, 1, 0.9),
    "white balance, 10% cooler": with_gains(0.9, 1, 1.1),
    "exposure +30%": with_gains(1.3, 1.3, 1.3),
    "exposure -30%": with_gains(0.7, 0.7, 0.7),
    "JPEG quality 70": lambda rgb: jpeg_round_trip(rgb, 70),
    "half the resolution": lambda rgb: cv2.resize(
        rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    ),
}
