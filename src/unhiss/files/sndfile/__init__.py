"""FLAC, SPHERE, and ADPCM or GSM in WAV and AIFF, through libsndfile."""
