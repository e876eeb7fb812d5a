"""The differentiable machine and its devices. At one-hot parameters it equals the exact machine bit for bit."""
