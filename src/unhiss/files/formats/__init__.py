"""The bytes of containers and of PCM, for what the libraries do not tell or cannot write."""
