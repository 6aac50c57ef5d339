"""Handing the daemon to systemd or launchd. Nothing else in recall needs either."""
