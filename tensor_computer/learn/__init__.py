"""How to learn. docs/architecture.md follows one run through this package."""
