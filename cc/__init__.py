"""A self-hosting C compiler that runs on the tensor computer. `cc.api` is the way in from Python."""
