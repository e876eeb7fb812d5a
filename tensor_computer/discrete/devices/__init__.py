"""What can be attached to the exact machine's bus."""
