"""Calls to upstreams: the client's own, and the samples beside it.

`upstream` sends calls and `target` says where. `sampler` admits a wave of samples against the
`limits`, `budget` and `quota`, and `fanout` draws it, adapting to what `support` has learned.
Nothing here ever queues: a sample that does not fit now is not drawn.
"""
