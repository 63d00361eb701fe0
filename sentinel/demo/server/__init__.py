"""A small OpenAI-compatible server for a transformers model, made to be sampled on a CPU.

    api -> chat (the request) -> generation (one choice) -> batcher -> tree (the forward pass)

A forward pass on a CPU mostly waits for the weights to arrive from memory, so five choices cost
little more than one as long as they share each pass. The batcher and the tree see to that.
"""
