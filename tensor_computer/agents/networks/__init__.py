"""Programs with weights: networks exported to the machine, and code learned around them."""
