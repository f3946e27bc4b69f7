# "10.0.0.1+179" without its port, and a link-local address without its zone.
def bgp_endpoint: after("^(?<v>[^+%]*[.:][^+%]*)");

# Each family's name, and the table that takes its routes first. Other tables hold copies of those.
def junos_family:
  { "inet-unicast": ["ipv4 unicast", "inet.0"], "inet6-unicast": ["ipv6 unicast", "inet6.0"],
    "inet-multicast": ["ipv4 multicast", "inet.2"], "inet6-multicast": ["ipv6 multicast", "inet6.2"],
    "inet-labeled-unicast": ["ipv4 labeled-unicast", "inet.3"], "inet6-labeled-unicast": ["ipv6 labeled-unicast", "inet6.3"],
    "inet-vpn-unicast": ["ipv4 vpn", "bgp.l3vpn.0"], "inet6-vpn-unicast": ["ipv6 vpn", "bgp.l3vpn-inet6.0"],
    "inet-flow": ["ipv4 flowspec", "inetflow.0"], "inet6-flow": ["ipv6 flowspec", "inet6flow.0"],
    evpn: ["l2vpn evpn", "bgp.evpn.0"], l2vpn: ["l2vpn vpls", "bgp.l2vpn.0"], "route-target": ["ipv4 rtfilter", "bgp.rtarget.0"]
  }[.] // [., null];

# Of a session's tables, those that hold no copies.
def own_tables($vrf):
  map(select(.name | if $vrf == "default" then test("^(bgp\\.|[^.]+\\.\\d+$)") else startswith($vrf + ".") end));

# A summary names no instance, but the tables of an established session do.
def summary_row:
  (if .tables == [] then null
   elif .tables | own_tables("default") != [] then "default"
   else .tables[0].name | after("^(?<v>.*)\\.[^.]+\\.\\d+$")
   end) as $vrf
  | { $vrf, peer_address: (.peer | bgp_endpoint), remote_as: (.remote_as | as_number),
      state: (if .state == "Establ" then "Established" else .state end), uptime_sec: (.elapsed | elapsed_seconds),
      prefixes_in: (if $vrf then .tables | own_tables($vrf) | map(.accepted | whole_number) | add else null end) };

def bgp_tables_in_json:
  [elements("bgp-rib") | {name: leaf("name"), accepted: leaf("accepted-prefix-count"), advertised: leaf("advertised-prefix-count")}];

def bgp_summary_in_json:
  reply("bgp-information") | elements("bgp-peer")
  | {peer: leaf("peer-address"), remote_as: leaf("peer-as"), state: leaf("peer-state"), elapsed: leaf("elapsed-time"), tables: bgp_tables_in_json}
  | summary_row;

# With only the default tables, their counts stand in place of the state.
def bgp_summary_in_text:
  headed("Groups: \\d+ +Peers: ") | blocks("^\\s*(\\d+\\.\\d+\\.\\d+\\.\\d+|[\\da-f]*:[\\da-f]*:\\S*)( |$)")
  | [lines | capture("^\\s*(?<name>\\S+): \\d+/\\d+/(?<accepted>\\d+)")] as $tables
  | capture("^\\s*(?<peer>\\S+)\\s+(?<remote_as>[\\d.]+)( +\\d+){4} +(?<elapsed>(\\w+ )?[\\d:]+) +((?<state>[A-Z]\\w+)|\\d+/\\d+/(?<accepted>\\d+))")
    // (first(lines) | unknown_line)
  | if .state then .tables = $tables else .state = "Establ" | .tables = [{name: "inet.0", accepted}] end
  | summary_row;

# A session that names no family has that of its peer's address.
def neighbor_row:
  . as $peer | (.instance | if . then vrf_of_instance else . end) as $named
  | ($named // (summary_row.vrf) // "default") as $vrf
  | (.state == "Established") as $is_up
  | (.tables | own_tables($vrf)) as $tables
  | def has_option($name): $peer.options | any(. == $name);
    def total(count): if $is_up then map(count | whole_number) | add else null end;
    { $vrf, state, router_id, peer_router_id,
      peer_address: (.peer | bgp_endpoint),
      local_address: (.local | bgp_endpoint),
      local_as: (.local_as | as_number),
      remote_as: (.remote_as | as_number | if . == 0 then null else . end),
      prefixes_in: ($tables | total(.accepted)),
      prefixes_out: ($tables | total(.advertised)),
      reason: (if $is_up then null elif has_option("PrefixLimitIdle") then "PrefixLimitIdle" else [.last_error, .last_flap | select(. != null and . != "None")][0] end),
      enabled: (if $is_up then true elif any(.options[]; test("^(Admin)?Shutdown")) then false elif .state == "Idle" then null else true end),
      update_source: .source,
      authenticated: (has_option("AuthKey") or has_option("AuthKeyChain")),
      passive: has_option("Passive"),
      dynamic: has_option("Unconfigured"),
      max_hops: (if .type != "External" or has_option("Ttl") then null elif has_option("Multihop") then 64 else 1 end),
      _families: [
        (.families // if .peer | contains(":") then "inet6-unicast" else "inet-unicast" end | words[]) as $name
        | ($name | junos_family) as [$family, $table]
        | [$tables[] | select(.name | ltrimstr($vrf + ".") == $table)] as $own
        | { $family,
            negotiated: (if $is_up then .negotiated // "" | words | any(. == $name) else null end),
            prefixes_in: ($own | total(.accepted)),
            prefixes_out: ($own | total(.advertised)),
            max_prefixes: (first(.limits[] | select(.family == $name).count) // null),
            reflector_client: .is_client }] }
    + if $is_up then hold_timers(.hold; .silence) else {} end;

def bgp_neighbors_in_json:
  reply("bgp-information") | elements("bgp-peer") | .["bgp-option-information"][0] as $options
  | { peer: leaf("peer-address"), remote_as: leaf("peer-as"), local: leaf("local-address"), local_as: leaf("local-as"),
      instance: leaf("peer-cfg-rti"), type: leaf("peer-type"), state: leaf("peer-state"),
      last_error: leaf("last-error"), last_flap: leaf("last-flap-event"),
      router_id: leaf("local-id"), peer_router_id: leaf("peer-id"),
      options: [leaf("peer-flags"), ($options | leaf("bgp-options"), leaf("bgp-options2"), leaf("bgp-options-extended")) | values | words[]],
      source: ($options | leaf("local-address")),
      families: ($options | leaf("address-families")),
      negotiated: leaf("nlri-type-session"), hold: leaf("active-holdtime"),
      silence: first((., elements("bgp-traffic") | leaf("last-received") | values), null),
      limits: [$options | elements("prefix-limit") | {family: leaf("nlri-type"), count: leaf("prefix-count")}],
      is_client: has("route-reflector-client"),
      tables: bgp_tables_in_json }
  | neighbor_row;

def bgp_neighbors_in_text:
  headed("Peer: ") | blocks("^\\s*Peer: ")
  | (capture("Peer: (?<peer>\\S+) +AS (?<remote_as>[\\d.]+)\\s+Local: (?<local>\\S+)( +AS (?<local_as>[\\d.]+))?") // (first(lines) | unknown_line))
    + { instance: after("Routing-Instance: (?<v>\\S+)"), type: after("Type: (?<v>\\w+)"), state: after("Type: \\w+ +State: (?<v>\\w+)"),
        last_error: after("Last Error: (?<v>.*)"), last_flap: after("Last flap event: (?<v>.*)"),
        router_id: after("Local ID: (?<v>\\S+)"), peer_router_id: after("Peer ID: (?<v>\\S+)"),
        options: [lines | capture("(Options|Flags): <(?<v>.*)>").v | words[]],
        source: after("Local Address: (?<v>\\S+)"),
        families: after("Address families configured: (?<v>.*)"),
        negotiated: after("NLRI for this session: (?<v>.*)"),
        hold: after("Active Holdtime: (?<v>\\d+)"), silence: after("Last traffic \\(seconds\\): Received (?<v>\\d+)"),
        limits: [lines | capture("Prefixlimit configured for NLRI: (?<family>\\S+) +Limit: (?<count>\\d+)")],
        is_client: contains("route reflector client"),
        tables: [blocks("^\\s*Table \\S+")
          | {name: words[1], accepted: after("Accepted prefixes: +(?<v>\\d+)"), advertised: after("Advertised prefixes: +(?<v>\\d+)")}] }
  | neighbor_row;

# Peers in several instances may have one address. Their lines of the summary are told apart by their tables.
def bgp_rows:
  (.instances | by(.vrf)) as $instances | (.bgp_details | group_by(.peer_address) | by(.[0].peer_address)) as $details
  | .bgp_summary | group_by(.peer_address)[] | . as $lines | $details[.[0].peer_address] as $sessions
  | if $sessions == null then .[]
    else ($lines | by(.vrf)) as $named | $sessions[] | .uptime_sec = (if ($lines | length) == 1 then $lines[0] else $named[.vrf] end).uptime_sec
    end
  | .router_id //= $instances[.vrf // ""].router_id;
