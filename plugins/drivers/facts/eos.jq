# A port as the configuration spells it.
def eos_port:
  first((capture("^(?<kind>[A-Z][a-z])(?<number>\\d[\\d/.]*)$")
    | ({Et: "Ethernet", Ma: "Management", Po: "Port-Channel", Vl: "Vlan", Lo: "Loopback", Vx: "Vxlan", Tu: "Tunnel"}[.kind] // .kind)
    + .number), .);

# Each member of an object, with its key under `$name`.
def keyed($name): . // {} | to_entries[] | .value + {($name): .key};

def each_vrf: member("vrfs") | keyed("vrf");

# Interfaces

def eos_ports:
  member("interfaces") | keyed("name") | .interfaceCounters as $counters | (.lineProtocolStatus == "up") as $up | {
    name, description, up: $up,
    enabled: (.interfaceStatus != "disabled"),
    reason: (if $up then null else .interfaceStatus end),
    mtu: (.mtu | unless_zero),
    ip_mtu: (if .forwardingModel == "routed" then .mtu else null end),
    speed_mbps: ((.bandwidth // 0) / 1000000 | floor | unless_zero),
    mac: .physicalAddress,
    duplex: (.duplex | group("^duplex(?<kind>Full|Half)")),
    parent: (.interfaceMembership | group("Member of (?<lag>\\S+)")),
    errors: ([$counters.totalInErrors, $counters.totalOutErrors] | total),
    input_errors: $counters.totalInErrors, output_errors: $counters.totalOutErrors, crc_errors: $counters.inputErrorsDetail.fcsErrors
  };

# `show ip interface` and `show interfaces` hold addresses alike.
def eos_ipv4:
  def rows($kind): values | select(.address != "0.0.0.0") | {address, prefix_length: .maskLen, kind: $kind};
  member("interfaces") | keyed("interface") | {interface, vrf} + (
    .interfaceAddress | items | {borrowed_from: .unnumberedIntf} + (
      (.primaryIp | rows("primary")), (.secondaryIps[]? | rows("secondary")), (.virtualIp, .virtualSecondaryIps[]? | rows("virtual"))
    )
  );

def eos_ipv6:
  member("interfaces") | keyed("interface") | {interface, vrf} + (
    (.addresses[]?, .linkLocal, (.interfaceAddressIp6 | .globalUnicastIp6s[]?, .linkLocalIp6) | values | select(.address | unless_zero))
    | {address, prefix_length: (.subnet | group("/(?<length>\\d+)")), kind: "primary"}
  );

def eos_addresses:
  (.routing | by(.name)) as $routed | [.vrrp[], .varp[], .ipv6_varp[]] as $shared
  | [.ipv4[], .ipv6[] | .vrf //= $routed[.interface].vrf] | with_virtual_addresses($shared);

def eos_lldp:
  member("lldpNeighbors") | keyed("interface") | {interface} + (
    .lldpNeighborInfo[] | .neighborInterfaceInfo as $port | {
      name: .systemName, chassis_id: .chassisId, platform: (.systemDescription | group("^(?<first>.*)")),
      port: ($port.interfaceId_v2 // ($port.interfaceId | group("^\"?(?<port>.*?)\"?$"))),
      port_description: $port.interfaceDescription,
      addresses: ([.managementAddresses[]? | select(.addressType | test("^ipv"))] | sort_by(.addressType) | map(.address) | join(" ")),
      brief: false
    }
  );

# Forwarding

def eos_protocol:
  ascii_downcase
  | if test("aggregate") then "aggregate" else group("(?<name>bgp|ospf|isis|rip|static|connected)") // . end;

def eos_routes:
  each_vrf | .vrf as $vrf | (if $vrf == "default" then null else "default" end) as $underlay
  | .routes | to_entries[] | .key as $prefix | .value
  | (.routeAction == "drop" or .routeType == "dropRoute") as $drops
  | {vrf: $vrf, prefix: $prefix, protocol: (.routeType | eos_protocol), distance: .preference, metric, action: "forward"} + (
    if $drops then {action: "drop", interface: "Null0"}
    else (.vias | if . == [] then {} else .[] end)
      | if .vtepAddr then {next_hop: .vtepAddr, overlay: "vxlan", next_vrf: $underlay}
        elif .tunnelDescriptor.tunnelType // "" | test("RSVP|LDP|SR|LU") then
          {next_hop: (.tunnelDescriptor.tunnelEndPoint | group("^(?<address>[^/]+)")), overlay: "mpls", next_vrf: $underlay}
        elif .interface == "Null0" then {action: "drop", interface}
        else {next_hop: (.nexthopAddr | unless_zero), interface} end
    end
  );

# An entry of a VLAN interface also names the port: "Vlan10, Ethernet1".
def eos_adjacencies($list):
  each_vrf | .vrf as $vrf | member($list)[] | {
    vrf: $vrf, address, mac: .hwAddress, interface: (.interface | split(",")[0] | eos_port),
    state: (if has("age") then "dynamic" elif .interface | test(", Vx") then "remote" else "static" end)
  };

def eos_macs:
  (member("unicastTable"), .multicastTable).tableEntries[]?
  | {vlan: .vlanId, mac: .macAddress, interface: (.interface // .interfaces[]), kind: (if .entryType | test("(?i)static") then "static" else "dynamic" end)};

def eos_vlans: member("vlans") | keyed("vlan") | {vlan, name, _ports: (.interfaces | keys)};

# BGP

def eos_summary($family):
  each_vrf | {vrf, router_id: (.routerId | unless_zero), local_as: (.asn | as_number), _family: $family} + (
    .peers | keyed("peer_address")
    | (.peerState + (if .peerStateIdleReason then "(\(.peerStateIdleReason))" else "" end) | session_state)
    + {peer_address, remote_as: (.asn | as_number | unless_zero), prefixes_in: (.prefixAccepted // .prefixReceived)}
  );

def sessions_in_json:
  each_vrf | .vrf as $vrf | .peerList[] | {
    vrf: $vrf, peer_address: .peerAddress, state: (.state | session_state.state),
    remote_as: (.asn | as_number | unless_zero), local_as: (.localAsn | as_number),
    router_id: .localRouterId, peer_router_id: (.routerId | unless_zero), local_address: .updateSource,
    prefixes_out: ([.prefixesSent, .v6PrefixesSent] | total), reason: .establishFailHint,
    uptime_sec: (if .state == "Established" then .establishedTime else null end), _families: []
  };

def sessions_in_text:
  marked("BGP neighbor is")
  | blocks("^BGP neighbor is ")
  | (group("BGP state is (?<state>.*)") // error("a neighbour has no state")) as $said
  | ([group("(?s)Prefix [Ss]tatistics:(?<rest>.*?)\\n {0,2}\\S") // "" | lines
    | capture("^\\s+(?<family>[^:]+): +(?<prefixes_out>\\d+) +(?<prefixes_in>\\d+)")
    | (.prefixes_in, .prefixes_out) |= tonumber | .family |= family_name] | by(.family)) as $counts
  | (if $said | startswith("Established") then hold_timers(group("(?m)^\\s*Hold time is (?<it>\\d+)"); group("Last read (?<it>[\\d:]+)")) else {} end)
  + ($said | session_state) + {
    vrf: (group(", VRF (?<vrf>\\S+)") // "default"),
    peer_address: group("^BGP neighbor is (?<peer>[^,\\s]+)"),
    remote_as: (group("remote AS (?<as>[\\d.]+)") | as_number | unless_zero),
    local_as: (group("Local AS is (?<as>[\\d.]+)") | as_number),
    router_id: (group("local router ID (?<id>[\\d.]+)") | unless_zero),
    peer_router_id: (group("remote router ID (?<id>[\\d.]+)") | unless_zero),
    local_address: (group("Local TCP address is (?<address>[\\da-f.:]+)") | unless_zero),
    uptime_sec: first(($said | group("up for (?<time>\\S+)") | read_seconds), null),
    prefixes_in: ([$counts[].prefixes_in] | total),
    prefixes_out: ([$counts[].prefixes_out] | total),
    reason: (
      group("Peering failure hint: (?<hint>.*)") // ($said | group(", (?<why>.*)"))
      // group("Last (?<why>(?:sent|rcvd) (?:notification|socket-error):.*?), Last time")
    ),
    _families: [
      # The limit is on all families together.
      {reflector_client: test("(?i)route.reflector.client"), max_prefixes: (group("maximum total number of routes is (?<most>\\d+)") | whole | unless_zero)}
      + (lines | capture("^\\s+Multiprotocol (?<family>[^:]+): (?<offer>advertised.*)") | .family |= family_name
        | $counts[.family] + {family, negotiated: (.offer | test("negotiated"))})
    ]
  };

# The settings of each neighbour, followed by those of its peer group.
def eos_neighbors:
  [under("^router bgp ").children[]] as $top
  | [({vrf: "default", children: $top}, ($top | under("^vrf (?<vrf>\\S+)"))) | {vrf} + (
    own_lines[] | capture("^neighbor (?<peer_address>\\S+) (?<setting>.*)")
  )]
  | group_by(session_key) | by(.[0] | session_key) | map_values(map(.setting)) | . as $all
  | with_entries(
    (.key | words[0]) as $vrf | (.value | set_to("^peer[ -]group (?<name>\\S+)") // "" | ascii_downcase) as $group
    | .value += $all["\($vrf) \($group)"] + $all["default \($group)"]
  );

def eos_summaries: .bgp + .ipv6_bgp + .evpn;

def eos_bgp:
  (.setup | eos_neighbors) as $neighbors
  | bgp_rows(eos_summaries; .bgp_details + .ipv6_bgp_details; $neighbors[session_key] // empty | {
    _is_configured: true,
    update_source: set_to("^update-source (?<port>\\S+)"),
    authenticated: is_set("^password "),
    passive: is_set("^(passive|transport connection-mode passive)"),
    ttl_security: is_set("^ttl maximum-hops"),
    max_hops: (set_to("^(?:ebgp-multihop|ttl maximum-hops) (?<hops>\\d+)") // if is_set("^ebgp-multihop") then 255 else null end)
  });

# OSPF and IS-IS

def ospf_instances(rows): each_vrf | {vrf} + (.instList | keyed("_process") | {_process} + rows);

def eos_ospf_neighbors($version; $list):
  ospf_instances(.[$list][]? | {
    version: $version, interface: .interfaceName, neighbor_id: .routerId, neighbor_address: .interfaceAddress,
    state: (.adjacencyState | adjacency_state)
  });

def eos_ospf_ports:
  ospf_instances(.interfaces | keyed("interface") | {
    version: 2, interface, area: (.area | dotted), network_type: (.interfaceType | network_type_name),
    hello: .helloInterval, dead: .deadInterval, cost, priority, up: (.state != "down"),
    passive: (.passive or (.interface | port_kind) == "loopback")
  });

def eos_ospf_processes:
  ospf_instances({router_id: .routerId, areas: (
    [.areaList[]?] | by(.areaId | dotted) | map_values(if .normalArea then "normal" elif .stubArea then "stub" else "nssa" end)
  )}) | .process = ._process;

def eos_isis:
  each_vrf | .isisInstances[]?.neighbors | keyed("id") | .id as $id | .adjacencies[]
  | {interface: .interfaceName, level: (.level | isis_level), state, neighbor_id: $id, peer: .hostname};
