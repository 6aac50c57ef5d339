"""One adapter for each coding agent: settings, payloads and transcripts."""
