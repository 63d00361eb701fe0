"""Adapters that are each fed one `Record` a request. No text of a prompt or answer reaches them."""
