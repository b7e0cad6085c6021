"""Everything in a file that is not sound.

When the format stays the same, the source's tags are carried over as the bytes they are, because
FFmpeg drops or merges what it does not know. A conversion goes through a `Description`.
"""
