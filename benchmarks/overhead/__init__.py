"""What the proxy adds, beside a bare relay and LiteLLM. `docs/performance.md` has the method."""
