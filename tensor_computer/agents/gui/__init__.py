"""Programs that use a real browser. docs/guides/pages.md describes them."""
