"""Networks run on one thread: they are too small for a pool to repay its waking."""

from pathlib import Path
from typing import Any

import onnxruntime

from homehark_shared.errors import HomeharkError


def open_session(onnx: bytes | Path, named: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no narrower base
        raise HomeharkError(f"{named} is not a usable network") from error
