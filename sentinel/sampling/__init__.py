"""The samples beside a client's own call.

`fanout` admits one request's wave against the `limits` and the upstream's quota,
which all requests share through the `sampler`. `draw` makes the calls to one model. Nothing here
ever queues: a sample that does not fit now is not drawn.
"""
