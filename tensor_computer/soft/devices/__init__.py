"""The soft twins of the devices. `System` attaches them; docs/reference/devices.md gives their behaviour at one-hot."""
