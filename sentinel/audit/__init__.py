"""Offline experiments: does a model stay the same when something that should not matter changes?

    suite -> experiment    an audit is experiments (cases x conditions x samples) and an analysis
    run -> trial           each cell is one trial: a short script that asks, and records outcomes
    calls/                 a trial's calls: the journal first, then the upstream, or a dry run
    results -> stats/      observations -> a value for each case -> figures with intervals
    analysis -> report     each model's findings, then counts, changes between models, correction
    output/                the report for a terminal, a browser and Prometheus

Suites draw their cases with `suite.Inputs`, and read answers with `reading` and `text`.
Only `calls/` does I/O. The definitions in `suites/` name no upstream and open no file.
"""
