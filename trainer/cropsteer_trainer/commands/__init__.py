"""The trainer's subcommands."""
