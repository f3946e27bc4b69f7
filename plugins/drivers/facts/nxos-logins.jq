# A connection takes two lines, and its VRF is under its state.
def nxos_login_sockets:
  blocks("\\btcp\\S* +ESTABLISHED")
  | capture("ESTABLISHED +\\d+ +(?<local_address>\\S+)\\((?<_port>\\d+)\\)\\s+(?<vrf>\\S+) +\\d+ +(?<remote_address>\\S+)\\(\\d+\\)");
