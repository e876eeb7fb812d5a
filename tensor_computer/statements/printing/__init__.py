"""From statements to text that reads as a person would have written it."""
