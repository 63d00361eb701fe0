"""The one HTTP client, for the proxy, the audits and every command that calls a model.

target, caching        where a call goes, and with which key and headers
client                 sends a call; it streams, and adds nothing of its own
connections, response  the pool with its deadlines, and one request on one of its connections
call, exchange         a call made whole: send it, read its answers, or classify its failure
quota, rate_limiter    backing off: samples are dropped, and an audit's calls wait
capabilities, probe    what each upstream accepts, learnt from its errors or by asking
offload                work on large bodies, kept off the event loop
"""
