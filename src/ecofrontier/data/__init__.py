"""Reading files, the validated `Panel`, the `Result` base and errors."""
