"""How a job gives its result.

A job is a small piece of work for one real program, which knows nothing of Heddle. It runs in its
home directory, on the first device of the first platform, and fails if the program does without
OpenCL. All else that it prints counts as a warning.
"""

import hashlib
import json


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def report(**results: float | str) -> None:
    """Numbers may differ a little from the native ones. Texts may not."""
    print("result:", json.dumps(results))
