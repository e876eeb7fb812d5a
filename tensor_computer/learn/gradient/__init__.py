"""Learning a program of statements by gradient descent on the soft machine."""
