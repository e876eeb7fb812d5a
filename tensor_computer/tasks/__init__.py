"""What to learn: signatures, input generators and specifications."""
