"""Arithmetic that the stages share: the FFT, dense layers and elementary functions."""
