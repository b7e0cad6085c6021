"""WAV, AIFF and raw PCM, read and written here so that every chunk and depth is kept."""
