"""The subcommands of `nca`. Each has add_arguments(parser) and run(args), and starts light."""
