"""Search over typed expression trees: a bank built bottom-up, and tasks split top-down into smaller ones."""
