"""Things that people bring and that averages hide, each with a bar to pass."""
