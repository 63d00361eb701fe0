"""A report for each of its readers: a terminal, a browser, Prometheus."""
