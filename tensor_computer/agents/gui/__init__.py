"""Programs that use a real browser. docs/gui.md describes them."""
