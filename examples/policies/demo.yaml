# The policy of `--demo`. It lets an agent change the simulated lab, and is far too wide for a real network.
cli_policy:
  allowed_config: ["*"] # still excludes the dangerous commands
  allowed_actions: ["clear counters *"]
set_policy:
  allowed_paths: ["*"]
changes:
  allow_save: true
