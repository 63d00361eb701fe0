"""How an answer's text becomes fields or tool calls."""
