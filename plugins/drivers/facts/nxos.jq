# The rows of one of NX-OS's JSON tables. Either level is bare when there is one.
def table($name): .["TABLE_" + $name] | items | .["ROW_" + $name] | items;

# The same at the top of an answer, where no table means no rows only if nothing else was said.
def answer($name): if . == null or . == {} then empty else member("TABLE_" + $name) | items | .["ROW_" + $name] | items end;

def is_true: . == true or . == "true" or . == "TRUE";

# A port as the configuration spells it.
def nxos_port:
  first((capture("^(?<kind>[A-Za-z-]+)(?<number>\\d[\\d/.]*)$")
    | ({
        eth: "Ethernet", ethernet: "Ethernet", lo: "loopback", loopback: "loopback", po: "port-channel",
        "port-channel": "port-channel", vlan: "Vlan"
      }[.kind | ascii_downcase] // .kind) + .number), .);

# Seconds, from "P1DT21H47M" or "6w3d".
def elapsed:
  if . != null and startswith("P") then
    first((capture("^P((?<d>\\d+)D)?(T((?<h>\\d+)H)?((?<m>\\d+)M)?((?<s>\\d+)S)?)?$") | map_values(whole // 0)
      | ((.d * 24 + .h) * 60 + .m) * 60 + .s), null)
  else first(read_seconds, null) end;

def nxos_version: {
  version: (.nxos_ver_str // .sys_ver_str // member("kickstart_ver_str") | words[0]),
  model: (.chassis_id | group("(?i)^(?<model>.*?)(?: chassis.*)?$")),
  serial: .proc_board_id,
  hostname: .host_name,
  uptime_sec: (
    [.kern_uptm_days, .kern_uptm_hrs, .kern_uptm_mins, .kern_uptm_secs] | map(whole)
    | if all(. != null) then ((.[0] * 24 + .[1]) * 60 + .[2]) * 60 + .[3] else null end
  )
};

# Interfaces

def nxos_ports:
  answer("interface")
  | (.state_rsn_desc // .svi_rsn_desc) as $reason
  | ((.svi_line_proto // .state // .svi_admin_state) == "up") as $up
  | ([.eth_inerr, .eth_outerr] | map(whole)) as $errors
  | {
    name: .interface,
    enabled: ($up or (.admin_state != "down" and ($reason // "" | test("(?i)admin") | not) and ($reason != null or .svi_admin_state != "down"))),
    up: $up,
    reason: (if $up then null else $reason end),
    mtu: (.eth_mtu // .svi_mtu // .mtu),
    speed_mbps: (
      (.eth_bw // .svi_bw | items) as $rate | $rate | tonumber / 1000 | floor
    ) // (.speed | tostring | group("^(?:a-)?(?<rate>\\d+)$")) // null,
    mac: (.eth_hw_addr // .svi_mac),
    description: (.desc // .svi_desc),
    duplex: (.eth_duplex | group("^(?<duplex>full|half)")),
    parent: (if .portchan then "port-channel\(.portchan)" else .eth_bundle | tostring | group("(?<lag>^Po.*)") | nxos_port end),
    errors: ($errors | total), input_errors: $errors[0], output_errors: $errors[1], crc_errors: .eth_crc
  };

# Older releases list the VRFs beside the interfaces, one for each.
def routed_ports:
  [if . then table("vrf") | .["vrf-name-out"] else empty end] as $vrfs
  | [answer("intf")] | to_entries[] | {"vrf-name-out": ($vrfs[.key] // $vrfs[0])} + .value;

def routing_in_json:
  routed_ports | {name: .["intf-name"], vrf: .["vrf-name-out"], ip_mtu: .mtu, _urpf: .["urpf-mode"], _lender: .["unnum-intf"]};

def routing_in_text:
  marked("Interface [Ss]tatus") | blocks("Interface Status for VRF") // . | group("VRF \"(?<vrf>[^\"]+)") as $vrf
  | blocks(", Interface status:") | {
    name: group("(?<name>[^\\s,]+)"),
    vrf: $vrf,
    ip_mtu: group("IP(?:v6)? MTU: (?<mtu>\\d+)"),
    _urpf: group("IP unicast reverse path forwarding: (?<mode>\\S+)"),
    _lender: group("IP unnumbered interface \\((?<name>[^)]+)")
  };

def nxos_ipv4:
  routed_ports | {interface: .["intf-name"], vrf: .["vrf-name-out"]} + (
    (select(.prefix) | {address: .prefix, prefix_length: .masklen, kind: "primary"}),
    ((., table("secondary_address")) | . as $row | keys[] | capture("^prefix(?<n>\\d+)$")
      | {address: $row["prefix" + .n], prefix_length: $row["masklen" + .n], kind: "secondary"})
  );

def nxos_ipv6:
  routed_ports | {interface: .["intf-name"], vrf: .["vrf-name-out"], kind: "primary"} + (
    .["linklocal-addr"] as $local | (.prefix | group("/(?<length>\\d+)")) as $length
    | (((., table("addr")).addr | items | select(. != $local) | address_and_length | .prefix_length //= $length),
      (table("sec_addr")["sec-prefix"] | address_and_length + {kind: "secondary"}),
      ($local | values | {address: .}))
  );

def nxos_addresses:
  (.setup | lines_by_port) as $setup
  | ([.ipv4[] | select(.kind == "primary")] | by(.interface)) as $primary
  | [.hsrp[], .vrrp[], .vrrpv3[]] as $shared
  | ([.ipv4[], .ipv6[]] | with_virtual_addresses($shared)
      | if ($setup[.interface // ""] // [] | is_set("^fabric forwarding mode anycast-gateway")) and (.address | startswith("fe80") | not)
        then .kind = "virtual" else . end),
    (.routing[] | select(._lender) | (._lender | nxos_port) as $lender
      | ($primary[$lender] // empty) + {interface: .name, vrf, borrowed_from: $lender});

# Forwarding

# A path has `client`, `hop`, `port`, `hop_vrf`, `overlay`, `distance` and `metric`.
def nxos_route($vrf; $prefix):
  (.client | split("-")[0]) as $client
  | ($client == "local" or $client == "hsrp" or ($client | startswith("vrrp"))) as $is_own
  | (.port == "Null0" or $client == "discard") as $drops
  | {
    vrf: $vrf, prefix: $prefix, distance, metric, overlay,
    protocol: (if $client == "direct" then "connected" elif $client == "ospfv3" then "ospf" else $client end),
    next_hop: (
      if $is_own or $drops or $client == "direct" or $client == "am" or $client == "hmm" or .hop == null then null
      else .hop | ltrimstr("::ffff:") | unless_zero end
    ),
    interface: (.port | nxos_port),
    action: (if $drops then "drop" elif $is_own then "local" else "forward" end),
    next_vrf: (if .hop_vrf == $vrf then null else .hop_vrf end)
  };

# A loopback's address is listed both as local and as direct.
def without_double: if length > 1 and any(.[]; .client == "local") then .[] | select(.client == "local") else .[] end;

def routes_in_json:
  answer("vrf") | .["vrf-name-out"] as $vrf | table("addrf") | table("prefix") | (.ipprefix // .ipv6prefix) as $prefix
  | [table("path") | select(.ubest | is_true) | {
    client: .clientname, hop: (.ipnexthop // .ipv6nexthop), port: .ifname, hop_vrf: .["nexthop-vrf-name"], distance: .pref, metric,
    overlay: (if .encap // .segid then "vxlan" elif (.mpls | is_true) or (.["mpls-vpn"] | is_true) then "mpls" else null end)
  }] | without_double | nxos_route($vrf; $prefix);

def routes_as_parsed:
  .vrf // {} | to_entries[] | .key as $vrf | .value.address_family[]?.routes[]? | .route as $prefix
  | [.next_hop.next_hop_list[]? | select(.best_ucast_nexthop)
    # A path without an address is `via` its interface.
    | if .next_hop | test("^[A-Za-z][^:]*$") then .outgoing_interface = .next_hop | .next_hop = null else . end | {
    client: .source_protocol, hop: .next_hop, port: .outgoing_interface, hop_vrf: .next_hop_vrf,
    distance: .route_preference, metric, overlay: (.encap // if .mpls or .mpls_vpn then "mpls" else null end)
  }] | without_double | nxos_route($vrf; $prefix);

# Some releases leave the encapsulation out of the JSON. A next hop in the default VRF that is a VTEP shows it.
def nxos_routes:
  (.vteps | by(.)) as $vteps
  | (.routes[], .ipv6_routes[])
  | if .next_vrf == "default" and .protocol == "bgp" and $vteps[.next_hop // ""] then .overlay = "vxlan" else . end;

# From `mac`, `age` and `flags`.
def adjacency:
  (.mac == null or .mac == "INCOMPLETE") as $failed
  | {vrf, address, interface: (.interface | nxos_port), mac: (if $failed then null else .mac end)}
  + {state: (if $failed then "failed" elif .flags // "" | test("CP") then "remote" elif .age == "-" then "static" else "dynamic" end)};

def arp_in_json:
  answer("vrf") | (.["vrf-name-out"] | if . == "all" then null else . end) as $vrf | table("adj")
  | {vrf: (.["adj-vrf-name"] // $vrf), address: .["ip-addr-out"], interface: .["intf-out"], mac, flags, age: .["time-stamp"]} | adjacency;

# ARP and IPv6 neighbours. A long address stands on a line of its own.
def adjacencies_in_text:
  marked("(ARP|Adjacency) Table for")
  | blocks("(ARP|Adjacency) Table for") | group("Table for (?:context|VRF) (?<vrf>\\S+)") as $vrf
  | blocks("^\\s*([\\d.]{7,15}|[\\da-f]*:[\\da-f]*:[\\da-f:]*)(\\s+\\S+\\s+(\\w{4}\\.|INCOMPLETE)|$)")
  | (capture("^\\s*(?<address>\\S+)\\s+(?<age>\\S+) +(?<mac>\\S+) +(\\d+ +\\S+ +)?(?<interface>\\S+)(?<flags>.*)") // error("a row is cut: \(.)"))
  | .vrf = $vrf | adjacency;

# From `vlan`, `mac`, `type` and `port`.
def mac_entry:
  (.port | group("^nve\\d+\\((?<vtep>[^)]+)\\)")) as $vtep
  | {vlan: (.vlan | tostring | group("^(?<vlan>[1-9]\\d*)$")), mac, vtep: ($vtep | group("^(?<one>[\\da-f.:]+)$"))}
  + if $vtep then {interface: (.port | split("(")[0] | ascii_downcase), kind: "remote"}
    else {interface: (.port | nxos_port), kind: .type} end;

def macs_in_json:
  if . == null or has("header") then . // {} | table("mac_address") else answer("mac_address") end
  | {vlan: .disp_vlan, mac: .disp_mac_addr}
  + {type: (if .disp_is_static then (if .disp_is_static == "enabled" then "static" else "dynamic" end) else .disp_type end)}
  + {port: (.disp_port // "" | if test("^(\\w[\\w-]*\\d[\\d/]* *)+$") then words[] else . end)} | mac_entry;

def macs_as_parsed:
  .mac_table.vlans[]? | .vlan as $vlan | .mac_addresses[] | {vlan: $vlan, mac: .mac_address}
  + ((.interfaces[]?, .drop // empty) | {type: .mac_type, port: (.interface | if . and startswith("Nve") then ascii_downcase else . end)})
  | mac_entry;

# The ports of "Ethernet1/1-4,port-channel2".
def ports_listed:
  split(",")[] | words[]
  | (capture("^(?<start>.*\\D)(?<first>\\d+)-(?<last>\\d+)$") | .start + (range(.first | tonumber; (.last | tonumber) + 1) | tostring)) // .
  | nxos_port;

def vlans_in_json:
  answer("vlanbriefxbrief")
  | {vlan: (.["vlanshowbr-vlanid-utf"] // .["vlanshowbr-vlanid"]), name: (.["vlanshowbr-vlanname"] | tostring)}
  + {_ports: [.["vlanshowplist-ifidx"] | items | ports_listed]};

# A VLAN's ports may go on over several lines, and further tables follow the first.
def vlans_in_text:
  marked("VLAN Name +Status") | split("VLAN Type")[0] // "" | blocks("^\\s*\\d+ ")
  | (capture("(?s)^\\s*(?<vlan>\\d+) +(?<name>.*?)\\s+(active|suspended|(act|sus)/\\w+)(?<ports>\\s.*)") // error("a row is not understood: \(.)"))
  | {vlan, name, _ports: [.ports | ports_listed]};

# BGP

def summary_in_json:
  answer("vrf") | {vrf: .["vrf-name-out"], router_id: (.["vrf-router-id"] | unless_zero), local_as: (.["vrf-local-as"] | as_number)} + (
    table("af") | table("saf") | {_family: .["af-name"]} + (
      table("neighbor") | (.state | session_state)
      + {peer_address: .neighborid, remote_as: (.neighboras | as_number | unless_zero), prefixes_in: (.prefixreceived | whole), uptime_sec: (.time | elapsed)}
    )
  );

def nxos_sessions:
  answer("neighbor")
  | ([table("af") | table("saf") | select(.["af-name"])] | by(.["af-name"])) as $offers
  | [table("peraf") | table("persaf") | {
    family: (.["per-af-name"] | family_name),
    negotiated: ($offers[.["per-af-name"]] | if . then (.["af-advertised"] | is_true) and (.["af-recvd"] | is_true) else null end),
    prefixes_in: (.pfxrecvd | whole), prefixes_out: (.pfxsent | whole), max_prefixes: .maxpfx,
    reflector_client: (.rrconfigured | if . == null then . else is_true end)
  }] as $families
  | (.state | session_state) + ({
    vrf: (.vrf // "default"),
    peer_address: (.neighbor // .ipv6neighbor),
    remote_as: (.remoteas | as_number | unless_zero),
    local_as: (.localas | as_number),
    local_address: (.localaddr // .localipv6addr),
    peer_router_id: (.["remote-id"] | unless_zero),
    uptime_sec: (.elapsedtime | elapsed),
    prefixes_in: ($families | map(.prefixes_in) | total),
    prefixes_out: ($families | map(.prefixes_out) | total),
    reason: (if .state | test("\\(") then null else first((.resetreason, .peerresetreason | values | select(. != "No error")), null) end),
    _families: $families
  } + (if .state == "Established" then hold_timers(.holdtime; .lastread | elapsed) else {} end) | known)
  # The listener for a prefix is no session.
  | select(.peer_address and (.peer_address | test("^[\\da-f.:]+/\\d+$") | not));

# The lines of each neighbour, followed by those of the templates that it inherits.
def nxos_neighbors:
  [under("^router bgp ").children[]] as $top
  | ([$top | under("^template (?<name>peer\\S* \\S+)")] | by(.name)) as $templates
  | def inherited($depth): own_lines | .[], (select($depth > 0) | $templates[set_to("^inherit (?<name>peer\\S* \\S+)") // ""] // empty | inherited($depth - 1));
    [({vrf: "default", children: $top}, ($top | under("^vrf (?<vrf>\\S+)"))) | .vrf as $vrf | .children
      | under("^neighbor (?<peer_address>\\S+)") | {vrf: $vrf, peer_address, lines: [inherited(8)]}]
  | by(session_key);

def nxos_bgp:
  (.setup | nxos_neighbors) as $neighbors
  | bgp_rows(.bgp; .bgp_details; $neighbors[session_key].lines // empty | {
    _is_configured: true,
    update_source: set_to("^update-source (?<port>\\S+)"),
    authenticated: is_set("^(password|ao) "),
    passive: is_set("^transport connection-mode passive"),
    ttl_security: is_set("^ttl-security"),
    max_hops: set_to("^(?:ebgp-multihop|ttl-security hops) (?<hops>\\d+)")
  });

# OSPF

def ospf_contexts(rows): answer("ctx") | {vrf: .cname, _process: (.ptag | tostring)} + rows;

def nxos_ospf_neighbors($version):
  ospf_contexts(table("nbr") | {
    version: $version, interface: (.intf | nxos_port), neighbor_id: .rid, neighbor_address: (.addr // .ipv6addr), state: (.state | adjacency_state)
  });

def nxos_ospf_ports($version):
  ospf_contexts(table("intf") | {
    version: $version, interface: .ifname, area: (.area | dotted), network_type: (.type_str | network_type_name),
    hello: .hello_interval, dead: .dead_interval, cost, priority: .if_priority,
    up: (.proto_status == "up" and .state_str != "DOWN"),
    passive: ((.passive | is_true) or .type_str == "LOOPBACK"),
    authentication: (.auth_type | authentication_kind)
  });

def nxos_ospf_processes:
  answer("ctx") | {vrf: .cname, process: .ptag, router_id: .rid} + {areas: (
    [table("area")] | by(.aname | dotted) | map_values(if .nssa | is_true then "nssa" elif .stub | is_true then "stub" else "normal" end)
  )};

def nxos_isis:
  marked("IS-IS (process|adjacency)")
  | lines | select(test("^\\s*(IS-IS |Legend:|System ID)") | not)
  | (capture("^\\s*!?\\s*(?<id>\\S+) +\\S+ +(?<level>[12-]+) +(?<state>[A-Za-z]+) +\\S+ +(?<port>\\S+)$") // error("a row is not understood: \(.)"))
  | {
    interface: (.port | nxos_port), level: (.level | isis_level), neighbor_id: .id,
    state: (if .state == "LOST" then "down" else .state end),
    peer: (.id | if test("^\\w{4}\\.\\w{4}\\.\\w{4}$") then null else . end)
  };
