# A first policy: the agent may keep interface descriptions tidy, over the CLI and NETCONF, and nothing else.
cli_policy:
  allowed_config:
    - "interface * > description *"
    - "interface * > no description"
    - "set interfaces * description *"
set_policy:
  allowed_paths: ["/interfaces/interface[*]/config/description"]
