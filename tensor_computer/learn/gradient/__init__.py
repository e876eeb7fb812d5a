"""Learning a row of statements by gradient descent on the soft machine."""
