"""Notifications: the outbox, the messages that each kind of target gets, and their delivery."""
