"""Wiring: builds the running service, a check of its upstreams, or an audit's run from settings."""
