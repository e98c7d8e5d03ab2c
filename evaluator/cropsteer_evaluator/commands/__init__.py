"""The evaluator's subcommands."""
