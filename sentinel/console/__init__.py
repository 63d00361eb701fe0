"""The admin server: review pages, the JSON API, health and /metrics."""
