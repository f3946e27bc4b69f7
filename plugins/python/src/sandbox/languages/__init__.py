"""What `run-script` can run. Each module has a `run(source, arguments)` that returns the report."""
