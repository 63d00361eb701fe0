"""One request's check, for the proxy, the Python API and `sentinel score` alike.

check         the whole way, top to bottom: admit, gather, decide. Start here.
stream        a streamed primary, read while it arrives
recorder      what a live request leaves behind: one record, and perhaps a case
parts         what all requests share
calibrator    profiles, spot checks, staleness and drift, by route
rules         the rules that a model stated, for routes that hold it to them
"""
