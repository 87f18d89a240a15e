"""Three frames through a chain of ffmpeg's OpenCL filters, which work on images."""

import subprocess

from report import digest, report

FILTERS = ("format=yuv420p,hwupload,unsharp_opencl,avgblur_opencl=2,sobel_opencl,transpose_opencl,"
           "nlmeans_opencl=s=3:p=3:r=5,hwdownload,format=yuv420p")
frames = subprocess.check_output(
    ["ffmpeg", "-nostdin", "-v", "warning", "-init_hw_device", "opencl=device:0.0",
     "-filter_hw_device", "device", "-f", "lavfi", "-i", "testsrc2=s=128x96:r=5", "-frames:v", "3",
     "-vf", FILTERS, "-f", "rawvideo", "-"])
assert len(frames) == 3 * 128 * 96 * 3 // 2, f"ffmpeg gave {len(frames)} bytes"
report(frames=digest(frames))
