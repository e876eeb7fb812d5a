"""The subcommands, one to a module. Each has `configure(parser)`, and `main(options)` that gives the exit status."""
