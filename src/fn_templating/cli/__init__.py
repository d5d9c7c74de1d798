"""The command line. Each subcommand is a module with a `command`, imported only when it is used."""
