"""The `cropsteer` command: its entry point and what all subcommands share."""
