"""A program that learns when to invoke a frozen image encoder."""
