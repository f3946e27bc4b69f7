# An SSH server may be on any port. If no usual one is in use, any counts but those of BGP, MSDP and LDP.
def linux_logins:
  if test("Local Address") | not then error("it has no heading") end
  | gsub("[\\[\\]]|%[^\\s:]+"; "")
  | ([lines | capture("^LISTEN +\\d+ +\\d+ +\\S+:(?<port>\\d+) ")] | by(.port)) as $listening
  | [login_sockets | select($listening[._port] and (._port | test("^(179|639|646)$") | not))]
  | (map(select(._port == "22")) | select(. != [])) // . | .[];
