"""What the server of `forked.py` loads once, for all of its processes."""

import gc

from problems import blobs

import report.build
import report.runs.cluster  # noqa: F401
from mnistreg.tracking.warmup import warm_up

warm_up(blobs(), "newton", "steps", "trials", "tracking")
gc.freeze()
