"""Merge, check, sign and publish a native library's per-platform builds."""
