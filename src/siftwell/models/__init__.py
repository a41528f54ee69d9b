"""Small transformer encoders that run inside the process, on ONNX Runtime."""
