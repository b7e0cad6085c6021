"""The learned prior: a network that predicts μ and φ of (12) and corrects the noise PSD.

features → trunk → upper → floor → bins → (14) → complex filter
"""
