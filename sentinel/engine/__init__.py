"""One request's check.

`check` draws waves of samples from a source and scores them until the stopping rule is content.
The proxy's source is live (`inquiry`, which also sees that each request leaves exactly one
record); `sentinel score` reads its source from a file (`recorded`). On a route with `rules`, the
primary is then set against the rules that its model stated.
"""
