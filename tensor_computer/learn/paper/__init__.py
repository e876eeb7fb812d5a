"""The paper's other methods. None has been measured to help search, so each is off unless a setting asks for it."""
