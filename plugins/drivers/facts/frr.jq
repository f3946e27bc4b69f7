# The configuration

def routers($protocol): under("^router \($protocol)\\b(?<rest>.*)") | (.rest | words) as $said
  | {vrf: ($said | after("vrf") // after("view") // "default"), tag: $said[0], lines: [.children[].line], children};

def interface_lines: [under("^interface (?<name>\\S+)")] | group_by(.name) | map({key: .[0].name, value: [.[].children[].line]}) | from_entries;

# The groups of the first of a list of lines that matches, or null.
def setting($pattern): first(.[]? | capture($pattern)) // null;

# Zebra

def zebra_link:
  expect("^Interface (?<name>\\S+) is (?<state>up|down)(?<rest>.*)") as $head
  | [split("  Neighbor address(s):")[0] | lines | words] as $lines
  | def line($first): first($lines[] | select(.[:($first | length)] == $first)[($first | length):]) // [];
    line(["index"]) as $index | (line(["flags:"])[0] // "") as $flags
  # An interface that is only configured has no index.
  | select($index != [] and $index[0] != "0")
  | ($flags | test("[<,]UP[,>]")) as $enabled
  | (line(["Interface", "Type"])[0] // "other" | ascii_downcase) as $type
  | (line(["vrf:"])[0] | if . == "Default-IP-Routing-Table" then "default" else . end) as $vrf
  | {name: $head.name, enabled: $enabled, up: ($enabled and ($flags | contains("RUNNING"))), vrf: $vrf,
     mtu: ($index | after("mtu")), speed_mbps: ($index | after("speed") | if . == "0" or . == "4294967295" then null else . end),
     mac: (if line(["Type:"]) == ["Ethernet"] then line(["HWaddr:"])[0] else null end),
     description: (line(["Description:"]) as $own | if $own == [] then line(["OS", "Description:"]) else $own end | join(" ")),
     _type: (if $flags | contains("LOOPBACK") then "loopback"
             elif $type == "other" or $type == "bond_slave" then (if line(["Type:"]) == ["Ethernet"] then "ether" else "other" end)
             else $type end),
     _master: line(["Master", "interface:"])[0], _lower: line(["Parent", "interface:"])[0], _tag: line(["VLAN", "Id"])[0],
     _addresses: [$lines[] | select(.[0] == "inet" or .[0] == "inet6") | (.[1] | address_and_length) + {_secondary: holds("secondary")}]};

def zebra_links: [blocks("^Interface ")] | if . == [] then error("it lists no interface") else .[] | zebra_link end;

def kernel_vrfs: [.kernel_links[] | if ._type == "vrf" then .name else "default" end] | by(.);

# Zebra adds speeds and its own descriptions, and the VRFs that are network namespaces.
def all_links:
  kernel_vrfs as $in_kernel | (.zebra_links | map(select($in_kernel[.vrf // "default"])) | by(.name)) as $zebra
  | [(.kernel_links[] | $zebra[.name] as $known
      | . + {speed_mbps: $known.speed_mbps, description: (($known.description | select(. != "")) // .description)}),
     (.zebra_links[] | select($in_kernel[.vrf // "default"] == null))];

def zebra_route:
  select(.selected and .installed != false)
  | [.nexthops[] | select(.fib and (.duplicate | not))] as $hops | select($hops != [] and (.prefix | startswith("fe80:") | not))
  | (.vrfName // "default") as $vrf | (.prefix | split(" from ")) as [$prefix, $source]
  | {vrf: (if $source then "\($vrf) from \($source)" else $vrf end), prefix: $prefix, distance, metric,
     protocol: ({ospf6: "ospf", ripng: "rip"}[.protocol] // .protocol),
     action: (if $hops[0].blackhole then "drop" elif $hops[0].unreachable then "reject" elif .protocol == "local" then "local" else "forward" end),
     _hops: [$hops[] | {next_hop: .ip, interface: .interfaceName, _onlink: .onLink, _vrf: (.vrf // $vrf),
                       overlay: (if .seg6 then "srv6" elif .labels // [] | any(. != 3) then "mpls" else null end)}]};

# Older releases print one object of prefixes for each VRF, and newer ones an object of VRFs.
def zebra_routes: select(test("\\S")) | fromjson | .[] | (if type == "object" then .[] else . end) | .[] | zebra_route;

# The kernel has one metric for all of zebra's routes, so the protocol's own comes from zebra.
def route_rows:
  (all_links | placed | by(.name)) as $links | (.zebra_ipv4 + .zebra_ipv6) as $zebra
  | if .kernel_routes == [] then $zebra[]
    else ($zebra | by(.vrf + .prefix)) as $known
      | (kernel_vrfs + {default: true}) as $in_kernel
      | (.kernel_routes[1:] | routes_in_use($links) | $known[.vrf + .prefix] as $same
         | if $same and ($same.protocol == .protocol or .protocol == "zebra") then . + ($same | {protocol, distance, metric}) else . end),
        ($zebra[] | select($in_kernel[.vrf] == null))
    end
  | hop_rows($links);

def without_namespaces:
  lines | capture("^vrf (?<name>\\S+) .* netns ") | error("VRF \(.name) is a network namespace, whose kernel tables are not read");

def forwarding($family): expect("forwarding is (?<value>on|off)") | .name = "\($family)_forwarding";

# BGP

def known_address: if . == "0.0.0.0" or . == "Unknown" then null else . end;

# "ipv4Unicast", or in older releases "IPv4 Unicast".
def bgp_family: ascii_downcase | words | join("") | expect("^(?<afi>ipv[46]|l2vpn|)(?<safi>.*)")
  | "\(.afi) \({labeledunicast: "labeled-unicast"}[.safi] // .safi)" | ltrimstr(" ");

def bgp_reason:
  if .adminShutDown then "Admin. shutdown"
  elif .prefixesConfigExceedMax then "PfxCt: \(.lastNotificationReason // "Maximum Number of Prefixes Reached")"
  elif .lastNotificationReason then "\(.lastResetDueTo // "Notification"): \(.lastNotificationReason)"
  # This one is left over from the moment before the first family was activated.
  elif .lastResetDueTo == "No AFI/SAFI activated for peer" and (.addressFamilyInfo | length) > 0 then null
  else .lastResetDueTo end;

def whole_seconds: if . then . / 1000 | floor else . end;

def bgp_session($vrf; $peer):
  (.bgpState | ascii_downcase | if . == "clearing" or . == "deleted" then "idle" else . end) as $state
  | ($state == "established") as $is_up
  | (.neighborCapabilities.multiprotocolExtensions // {} | with_entries(.key |= bgp_family)) as $offers
  | [.addressFamilyInfo // {} | to_entries[] | (.key | bgp_family) as $family | .value
     | {family: $family, prefixes_in: .acceptedPrefixCounter, prefixes_out: .sentPrefixCounter, max_prefixes: .prefixAllowedMax,
        negotiated: (if $is_up then $offers[$family].advertisedAndReceived == true or .updateGroupId != null else null end),
        reflector_client: (.routeReflectorClient == true)}] as $families
  | {vrf: $vrf, peer_address: $peer, peer: (.hostname | select(. != "Unknown")) // null, state: $state, local_as: (.localAs | as_number),
     remote_as: (.remoteAs | as_number | select(. != 0)) // (if .nbrInternalLink then .localAs | as_number else null end),
     prefixes_in: ($families | map(.prefixes_in) | add), prefixes_out: ($families | map(.prefixes_out) | add),
     reason: (if $is_up then null else bgp_reason end), enabled: (.adminShutDown | not),
     local_address: (.hostLocal | known_address), update_source: .updateSource,
     router_id: (.localRouterId | known_address), peer_router_id: (.remoteRouterId | known_address),
     authenticated: (.authenticationEnabled != null), dynamic: (.peerSubnetRangeGroup != null),
     max_hops: (if .nbrInternalLink then null else .externalBgpNbrMaxHopsAway // 1 end),
     uptime_sec: (if $is_up then .bgpTimerUpMsec | whole_seconds else null end),
     _group: .peerGroup, _families: $families}
  + if $is_up then hold_timers(.bgpTimerHoldTimeMsecs | whole_seconds; .bgpTimerLastRead | whole_seconds) else {} end;

def bgp_sessions:
  . // {} | to_entries[] | (.key | if . == "Default" then "default" else . end) as $vrf
  | .value | objects | to_entries[] | select(.value | type == "object") | .key as $peer | .value | bgp_session($vrf; $peer);

def bgp_rows:
  ([.frr_config | routers("bgp")
    | {vrf, is_shut: any(.lines[]; test("^bgp shutdown")),
       neighbors: ([.lines[] | capture("^neighbor (?<name>\\S+) (?<line>.*)")] | group_by(.name)
                   | map({key: .[0].name, value: map(.line)}) | from_entries)}] | by(.vrf)) as $routers
  | ([.frr_config[] | .line, .children[].line] | setting("^bgp route-map delay-timer (?<seconds>\\d+)").seconds // 5) as $delay
  | .bgp[] | .policy_delay_sec = $delay | $routers[.vrf] as $router
  | if $router == null then . else
      ($router.neighbors[.peer_address] + $router.neighbors[._group // ""]) as $lines
      | ($lines | setting("^ttl-security hops (?<hops>\\d+)")) as $guard
      | . + {passive: ($lines | holds("passive")), key_token: ($lines | setting("^password (?<key>.+)").key),
             ttl_security: ($guard != null), max_hops: ($guard.hops // .max_hops), enabled: (.enabled and ($router.is_shut | not))}
    end;

# OSPF

def network_type:
  ascii_downcase
  | {pointopoint: "point-to-point", pointomultipoint: "point-to-multipoint", nbma: "non-broadcast", virtuallink: "point-to-point", "null": null}
    as $names | if in($names) then $names[.] else . end;

def neighbor_state: ascii_downcase | {twoway: "2-way", deleted: "down", dependupon: "down"}[.] // .;

# The text under each "VRF Name:", or all of it where there is none.
def in_each_vrf(rows):
  (if test("(?m)^VRF Name: ") then blocks("^VRF Name: ") else . end)
  | (capture("^VRF Name: (?<name>\\S+)").name // "default" | if . == "Default-IP-Routing-Table" then "default" else . end) as $vrf
  | rows | .vrf = $vrf;

# OSPF runs once for each address of an interface.
def ospf_interface:
  expect("^(?<name>\\S+) is (?<state>up|down)") as $head
  | blocks("^  (Internet Address|This interface is UNNUMBERED)")
  | expect("^  (Internet Address (?<address>[\\d.]+))?.* Area (?<id>[\\d.]+)( \\[(?<type>\\w+)\\])?") as $area
  | expect("Router ID (?<id>\\S+), Network Type (?<type>\\w+), Cost: (?<cost>\\d+)\\s+Transmit Delay.* State (?<state>[^,]+), Priority (?<priority>\\d+)") as $link
  | expect("Hello (?<hello>[\\d.]+)(?<unit>m?s), Dead (?<dead>\\d+)s") as $timers
  | {version: 2, interface: $head.name, area: ($area.id | dotted), area_type: ($area.type // "normal"), router_id: $link.id,
     network_type: ($link.type | network_type), cost: $link.cost, priority: $link.priority,
     up: ($head.state == "up" and $link.state != "Down"), dead: $timers.dead,
     # Fast hellos carry an interval of 0.
     hello: (if $timers.unit == "s" then $timers.hello | tonumber | floor else 0 end),
     passive: contains("No Hellos (Passive"), mtu_ignore: test("MTU mismatch detection: ?disabled"), _address: $area.address};

def is_silent: test("^\\s*(%? ?OSPF(v3)? (instance not found|is not enabled.*)\\s*)*$");

def ospf_interfaces:
  select(is_silent | not) | (expect("(?m)^(VRF Name: |\\S+ is (up|down))") | empty),
  in_each_vrf(blocks("^\\S+ is (up|down)") | ospf_interface);

def ospf_neighbors:
  select(is_silent | not) | (expect("(?m)^(VRF Name: |Neighbor ID)") | empty),
  in_each_vrf(
    lines | select(test("^(\\d|-)"))
    | expect("^(?<neighbor_id>\\S+) +\\d+ +(?<state>[\\w-]+)\\S* (.* )?(?<expires_sec>\\S*) +(?<neighbor_address>[\\d.]+) +(?<interface>\\S+?)(:(?<_address>[\\d.]+))? +\\d+ +\\d+ +\\d+$")
    | .expires_sec |= timer_seconds | .version = 2 | .state |= neighbor_state | .neighbor_id |= (if . == "-" then null else . end));

def ospf6_interfaces($vrf):
  . // {} | to_entries[] | .key as $name | .value | select(.areaId)
  | {vrf: $vrf, version: 3, interface: $name, area: (.areaId | dotted), cost, priority,
     network_type: (.operatingAsType // .type | network_type), hello: .timerIntervalsConfigHello, dead: .timerIntervalsConfigDead,
     up: (.status == "up" and .ospf6InterfaceState != "Down"), mtu_ignore: (.mtuMismatchDetection == "disabled")};

def ospf6_neighbors($vrf):
  . // {} | to_entries[] | (.key | expect("^(?<neighbor_id>[\\d.]+)%(?<interface>.+)"))
  + (.value | {vrf: $vrf, version: 3, neighbor_address: .linkLocalAddress, state: (.neighborState | neighbor_state)});

def ospf6_timers($vrf):
  .neighbors[]? | {key: ([$vrf, .interfaceName, .neighborId] | tostring), value: (.deadTime | timer_seconds)};

def area_lines($area): [.[]? | capture("^area (?<id>\\S+) (?<line>.*)") | select((.id | dotted) == $area).line];

def area_type: setting("^(?<type>stub|nssa)").type // "normal";

# An interface's own kind of authentication overrides its area's. The digest key that was added last is the one that is sent.
def ospf_authentication($own; $area):
  (($own | setting("^ip ospf authentication( (?<kind>null|message-digest|key-chain))?( |$)"))
   // ($area | setting("^authentication( (?<kind>message-digest))?")) // {kind: "null"}).kind as $kind
  | if $kind == "null" then {authentication: "none"}
    elif $kind == null then {authentication: "simple"} + ($own | setting("^ip ospf authentication-key (?<key_token>\\S+)"))
    elif $kind == "key-chain" then {authentication: "digest"}
    else {authentication: "digest"} + ($own | reverse | setting("^ip ospf message-digest-key (?<key_id>\\d+) md5 (?<key_token>\\S+)")) end;

def ospf6_settings($own; $area):
  {passive: ($own | holds("ipv6 ospf6 passive")), area_type: ($area | area_type),
   authentication: (if $own | setting("^ipv6 ospf6 authentication ") then "digest" else "none" end)}
  + ($own | setting("^ipv6 ospf6 authentication key-id (?<key_id>\\d+) .* key (?<key_token>\\S+)"));

# Each interface's row once for each of its neighbours, or alone if it has none.
def with_neighbors($neighbors; key):
  ($neighbors | group_by(key) | by(.[0] | key)) as $found
  | by(key) as $listed
  | (.[] | . + ($found[key | tostring] // [{}])[]), ($neighbors[] | select($listed[key | tostring] == null));

# The daemons do not list an interface that is down or has no address.
def unlisted($ports; $listed; $pattern):
  ($listed | by(.interface)) as $known
  | $ports | to_entries[] | select($known[.key] == null) | {interface: .key} + (.value | setting($pattern) | values);

def ospf_rows:
  (.frr_config | interface_lines) as $ports | (.ospf6_process | by(.vrf)) as $processes
  | ([.frr_config | routers("ospf")] | by(.vrf)) as $v2 | ([.frr_config | routers("ospf6")] | by(.vrf)) as $v3
  | (.zebra_links | by(.name)) as $links | (.ospf6_timers | from_entries) as $timers
  | (.ospf_interfaces | by([.vrf, .interface, ._address])) as $numbered
  | [(.ospf_neighbors[] | if $numbered[[.vrf, .interface, ._address] | tostring] then . else ._address = null end),
     (.ospf6_neighbors[] | .expires_sec = $timers[[.vrf, .interface, .neighbor_id] | tostring])] as $neighbors
  | [(.ospf_interfaces[] | .area as $area
      | .router_id as $id | .next_router_id = (($v2[.vrf].lines | setting("^ospf router-id (?<id>[\\d.]+)").id | select(. != $id)) // null)
      | if $v2[.vrf] then . + ospf_authentication($ports[.interface] // []; $v2[.vrf].lines | area_lines($area)) else . end),
     (unlisted($ports; .ospf_interfaces; "^ip ospf( \\d+)? area (?<area>\\S+)")
      | . + {vrf: $links[.interface].vrf, version: 2, area: (.area | dotted), up: false} | select($v2[.vrf // ""])),
     (.ospf6_interfaces[] | .area as $area
      | . + $processes[.vrf] + ospf6_settings($ports[.interface] // []; $v3[.vrf].lines | area_lines($area)))]
  | [with_neighbors($neighbors; [.vrf, .version, .interface, ._address]) | del(._address)] | unique[];

# IS-IS

def isis_interfaces:
  (select(test("\\S")) | expect("(?m)^Area ") | empty),
  (blocks("^Area ") | expect("^Area (?<tag>.*):").tag as $tag | blocks("^  Interface: ")
   | expect("^  Interface: (?<name>[^,]+), State: \\w+, (?<mode>Active|Passive)") as $head
   | expect("Type: (?<type>[\\w-]+), Level: (?<level>\\w+)") as $link
   | {interface: $head.name, passive: ($head.mode == "Passive"), circuit_level: {L1: 1, L2: 2, L1L2: 3}[$link.level],
      network_type: {lan: "broadcast", p2p: "point-to-point", loopback: "loopback"}[$link.type], _tag: $tag});

def isis_neighbors:
  (select(test("\\S")) | expect("(?m)^Area ") | empty),
  (blocks("^Area ") | expect("^Area (?<tag>.*):").tag as $tag
   | lines | select(test("^(Area |\\s*System Id )") | not)
   | expect("^\\s*(?<neighbor_id>\\S+) +(?<interface>\\S+) +(?<level>[123]) +(?<state>Up|Down|Init|Unknown)\\w*( +(?<expires_sec>\\d+) )?")
   | ._tag = $tag | .state |= (if . == "Unknown" then "down" else . end)
   | .peer = (.neighbor_id | if test("^(\\w{4}\\.){2}\\w{4}$") then null else . end));

def isis_rows:
  (.frr_config | interface_lines) as $ports | ([.frr_config | routers("isis")] | by(.tag)) as $routers | .isis_neighbors as $neighbors
  | [.isis_interfaces[], (unlisted($ports; .isis_interfaces; "^ip(v6)? router isis (?<_tag>\\S+)") | select($routers[._tag]))
     | .level = .circuit_level | $routers[._tag].lines as $router | $ports[.interface] as $own
     | if $router == null then . else
         ($own | setting("^isis password (?<kind>md5|clear) (?<key>\\S+)")) as $password
         | . + ($router | setting("^net (?<area>\\S+)\\.(?<system_id>(\\w{4}\\.){2}\\w{4})\\.00$"))
         + {metric_style: ($router | setting("^metric-style (?<style>\\w+)").style // "wide"),
            authentication: {md5: "digest", clear: "simple", none: "none"}[$password.kind // "none"], key_token: $password.key,
            families: ([$own[]? | capture("^(?<ip>ip|ipv6) router isis ") | {ip: "ipv4", ipv6: "ipv6"}[.ip]] | unique | join(" "))}
       end]
  | with_neighbors($neighbors; [._tag, .interface]);
