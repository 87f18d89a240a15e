"""Everyday operations on a picture, with OpenCV's UMat."""

import os

import cv2
import numpy as np

from report import digest, report

os.environ["OPENCV_OPENCL_DEVICE"] = f":{os.environ['HEDDLE_TEST_DEVICE']}:"
assert cv2.ocl.useOpenCL() and cv2.ocl.Device.getDefault().available(), "OpenCV has no device"

y, x = np.mgrid[:97, :131]
pixels = np.dstack([(x * 3 + y) % 256, (x // 16 + y // 16) % 2 * 200, x * y % 251])
picture = cv2.UMat(pixels.astype(np.uint8))
grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
results = {
    "blurred": cv2.GaussianBlur(grey, (5, 5), 1.2),
    "edges": cv2.Canny(grey, 50, 120),
    "equalised": cv2.equalizeHist(grey),
    "resized": cv2.resize(picture, (80, 60)),
}
report(total=cv2.sumElems(grey)[0],
       **{name: digest(result.get().tobytes()) for name, result in results.items()})
