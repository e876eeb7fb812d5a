"""Programs as policies for Gymnasium environments."""
