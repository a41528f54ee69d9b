"""Fusing and evaluating rankings."""

from siftwell.fusion.lists import Fused, average_precision, fuse

__all__ = ["Fused", "average_precision", "fuse"]
