"""Small networks trained on known tasks, to measure extraction on."""
