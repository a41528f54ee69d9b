"""Embedders, rerankers and entailers: in this process on ONNX Runtime, or on a server."""

import os

# ONNX Runtime otherwise makes a device id and reports its use to Microsoft. This must be set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
