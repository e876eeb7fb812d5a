"""The soft machine whose state is one distribution over whole exact states."""
