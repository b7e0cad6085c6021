"""Tunes `classic` with and without uncertainty, and compares them, for `docs/claims.md`."""
