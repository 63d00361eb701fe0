"""JSON and tool calls, compared field by field."""
