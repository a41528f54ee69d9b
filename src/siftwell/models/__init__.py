"""Small transformer encoders that run inside the process, on ONNX Runtime."""

import os

# ONNX Runtime otherwise makes a device id and reports its use to Microsoft. This must be set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
