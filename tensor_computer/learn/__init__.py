"""How to learn. docs/explanation/architecture.md follows one run through this package."""
