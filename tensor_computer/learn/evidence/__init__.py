"""How far a user's rows bear a program out: description lengths, rivals, gaps at thresholds, and the verdict."""
