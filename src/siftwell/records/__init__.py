"""The small frozen records that flow between the layers."""
