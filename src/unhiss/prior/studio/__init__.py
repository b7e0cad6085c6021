"""The `studio` prior: a network that hears a recording in both directions."""
