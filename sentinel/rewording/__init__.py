"""The same request in another form, and its answer in the original's terms. No I/O.

`edits` change one text and keep its `literals`; the `reword` audit tries each of them. For a
route's samples nobody reads the result, so `variants` takes only the edits that are safe for the
request at hand. One of those moves lettered `options`, and `letters` maps the answer back.
"""
