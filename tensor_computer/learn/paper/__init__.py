"""The paper's other methods. Each is off unless a setting asks for it: see docs/guides/steering.md."""
