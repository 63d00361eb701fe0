"""The parts of `sentinel check`: the `routes` in words, the `probing`, and its `findings`."""
