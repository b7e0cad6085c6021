"""Compressed files and videos, through FFmpeg."""
