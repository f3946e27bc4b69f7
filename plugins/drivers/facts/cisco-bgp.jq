def cisco_bgp_family:
  ascii_downcase
  | {"vpnv4 unicast": "ipv4 vpn", "vpnv6 unicast": "ipv6 vpn", "l2vpn e-vpn": "l2vpn evpn", "ipv4 label-unicast": "ipv4 labeled-unicast"}[.] // .;

# What IOS lists under a VPN family is plain unicast to a peer in a VRF.
def cisco_bgp_family_in($vrf):
  if $vrf and $vrf != "default" then {"ipv4 vpn": "ipv4 unicast", "ipv6 vpn": "ipv6 unicast"}[.] // . else . end;

# A row for each family of each peer. `$family` is the one that the command implies.
def cisco_bgp_summary($family):
  ([lines | select(startswith("*")) | {key: (words[0][1:] | ascii_downcase), value: true}] | from_entries) as $dynamic
  | ([lines | select(contains("router identifier")) | capture("identifier (?<id>[\\d.]+), local AS number (?<as>[\\d.]+)")] | unique) as $own
  | read_bgp_summary
  | .peer_address |= ascii_downcase
  | ._family |= (. // $family | cisco_bgp_family)
  | .dynamic = ($dynamic[.peer_address] // false)
  | .local_as = ($own | map(.as) | unique | if length == 1 then .[0] | as_number else null end)
  | .router_id = ($own | if length == 1 and .[0].id != "0.0.0.0" then .[0].id else null end);

def cisco_bgp_neighbor_families($vrf; $is_up):
  ([lines | select(contains("Address family ")) | capture("^\\s*Address family (?<name>[^:]+): (?<said>.*)") | .name |= cisco_bgp_family] | by(.name)) as $offers
  | blocks("^\\s*For [Aa]ddress [Ff]amily: ")
  # `show bgp all neighbors` also has these words as a heading over the next neighbours.
  | select([limit(2; lines)] | length > 1)
  | (cisco_field("amily: (?<it>.*)") | cisco_bgp_family | cisco_bgp_family_in($vrf)) as $family
  | first(capture("Prefixes Current: +(?<sent>\\d+) +(?<accepted>\\d+)"), capture("(?<accepted>\\d+) accepted prefixes"), {}) as $counts
  | {
      family: $family,
      negotiated: (if $is_up and $offers != {} then $offers[$family].said // "" | contains("advertised and received") else null end),
      prefixes_in: ($counts.accepted | if $is_up and . then tonumber else null end),
      prefixes_out: ($counts.sent | if $is_up and . then tonumber else null end),
      max_prefixes: (if contains("(warning-only)") then null else cisco_field("Maximum prefixes allowed (?<it>\\d+)") end),
      reflector_client: contains("Route-Reflector Client")
    };

def cisco_bgp_neighbors:
  cisco_rows(blocks("^\\s*BGP neighbor is "); "^\\s*(For address family|VRF: |BGP instance |% )")
  | [lines | select(contains("Description:") | not)] as $lines
  | def line($word; $pattern): first(($lines[] | select(contains($word)) | capture($pattern)), {});
    line("BGP neighbor is"; "is (?<dynamic>\\*)?(?<address>[^\\s,]+)(, +vrf (?<vrf>[^\\s,]+))?") as $peer
  | line(" state = "; "(BGP|Session) state = (?<name>\\w+)( \\((?<why>.*)\\))?(,? (up|down) for (?<age>\\S+))?") as $state
  | ($state.name // error("no state for \($peer.address)") | ascii_downcase) as $name
  | ($name == "established") as $is_up
  | line("dministratively shut"; "^\\s*(?<it>Administratively shut down)").it as $shut
  | {
      vrf: ($peer.vrf // "default"),
      peer_address: ($peer.address | ascii_downcase),
      dynamic: ($peer.dynamic != null),
      remote_as: (line("emote AS"; "emote AS (?<it>[\\d.]+)").it | as_number),
      local_as: (line("local AS"; "local AS (?<it>[\\d.]+)").it | as_number),
      state: $name,
      uptime_sec: first(($state.age | read_seconds), null),
      enabled: ($shut == null),
      reason: (
        $shut // $state.why // line("Peer had exceeded"; "(?<it>Peer had .*)").it
        // line("does not have a route"; "(?<it>the RIB does not have a route.*)").it
        // (line("Last reset"; "due to (?<it>.*)").it | select(. != "None")) // null),
      peer_router_id: (line("emote router ID"; "ID (?<it>[\\d.]+)").it | if . == "0.0.0.0" then null else . end),
      local_address: (line("Local host"; "host: (?<it>[^\\s,]+)").it | if . == "0.0.0.0" or . == "::" then null else . end),
      authenticated: (if line("Option Flags"; "(?<it>md5)").it then true else null end),
      max_hops: line("hops away"; "up to (?<it>\\d+) hops").it,
      _families: [cisco_bgp_neighbor_families($peer.vrf; $is_up)]
    }
  + if $is_up then hold_timers(line("old time is"; "(^\\s*H|, h)old time is (?<it>\\d+)").it; line("Last read"; "Last read (?<it>[\\d:]+)").it) else {} end;

# The columns that a neighbour's lines decide. Its own come first, then those that it inherits.
def cisco_bgp_settings:
  {children: map({line: .})}
  | cisco_has("^ttl-security( hops \\d+)?$") as $is_guarded
  | {
      update_source: cisco_setting("^update-source (?<it>\\S+)"),
      authenticated: (cisco_setting("^(?<it>(password|keychain|ao) .*)") | . != null and (endswith("disable") | not)),
      passive: cisco_has("^(transport connection-mode passive|session-open-mode passive-only)"),
      ttl_security: $is_guarded,
      max_hops: (cisco_setting("^(ttl-security hops|ebgp-multihop) (?<it>\\d+)") // (if cisco_has("^ebgp-multihop") then 255 else 1 end)),
      local_as: (cisco_setting("^local-as (?<it>[\\d.]+)") | as_number)
    };

# A neighbour's lines, followed by those of the groups and templates that they name.
def cisco_bgp_inherited($groups; $depth):
  .[], (select($depth > 0) | .[] | capture("^(?<kind>peer-group|inherit peer-session|use neighbor-group|use session-group) (?<name>\\S+)")
        | $groups["\(.kind | words[-1]) \(.name)"] // [] | cisco_bgp_inherited($groups; $depth - 1));

# IOS and ASA start each line with `neighbor ADDRESS`, and name the VRF in an address family.
def cisco_bgp_configured:
  under("^router bgp ") | .children as $top
  | [
      ({vrf: "default", children: $top}, ($top | under("^address-family .*?( vrf (?<vrf>\\S+))?$")))
      | (.vrf // "default") as $vrf
      | .children | under("^neighbor (?<name>\\S+) (?<rest>.*)") | {vrf: $vrf, name, rest}
    ] as $lines
  | (($lines | cisco_grouped("peer-group \(.name)") | map_values(map(.rest)))
     + ([$top | under("^template (?<key>peer-session \\S+)") | {key, value: [.children[].line]}] | from_entries)) as $groups
  | $lines | group_by([.vrf, .name])[] | select(.[0].name | test("^[\\d.]+$|:"))
  | {vrf: .[0].vrf, peer_address: (.[0].name | ascii_downcase)} + ([map(.rest) | cisco_bgp_inherited($groups; 8)] | cisco_bgp_settings);

# IOS's summary does not name the VRF of a peer in a VPN family. Where two VRFs have the address, only the details tell them apart.
# A VRF may have a router id of its own.
def cisco_bgp_placed($details; $configured):
  if .vrf then .
  else .peer_address as $address | ._family as $family
    | ([$details[$address][]? | .vrf as $vrf | select(any(._families[]; .family == ($family | cisco_bgp_family_in($vrf)))).vrf] | unique) as $seen
    | (if $seen == [] then [$configured[$address][]?.vrf] else $seen end) as $vrfs
    | select($seen | length < 2)
    | .vrf = ($vrfs | if length == 1 then .[0] else null end)
    | .vrf as $vrf | ._family |= cisco_bgp_family_in($vrf)
    | if $vrf == "default" then . else .router_id = null end
  end;

# A peer that one family lists twice is two sessions, even if their VRFs are not known.
def cisco_bgp_numbered:
  (.[] | select(.vrf)),
  (map(select(.vrf == null)) | group_by([.peer_address, ._family, .remote_as])[] | to_entries[] | .value + {_twin: [.value.remote_as, .key]});

def cisco_sum: map(values) | add;

# Each session, with its `_families`.
def cisco_bgp_sessions($summary; $details; $configured):
  ($summary | by(.peer_address)) as $listed
  | ($summary | map(.local_as) | unique | if length == 1 then .[0] else null end) as $only_as
  | ($details | cisco_grouped(.peer_address)) as $details_at
  | ($configured | cisco_grouped(.peer_address)) as $configured_at
  | ($configured | by([.vrf, .peer_address])) as $settings
  | [
      ($summary | map(cisco_bgp_placed($details_at; $configured_at)) | cisco_bgp_numbered | ._families = [{family: ._family, prefixes_in}] | ._is_summary = true),
      ($details[] | select(.vrf != "default" or $listed[.peer_address] or $summary == []))
    ]
  | group_by([.vrf, .peer_address, ._twin])[]
  | [[reverse[]._families[]] | merged(.family)] as $families
  | first((.[] | select(._is_summary | not)), {}) as $detail
  # A session is up if any family is. One that a family lists twice, as two BGP instances may, is down if either is.
  | [map(select(._is_summary)) | group_by(._family)[] | select(length > 1)[] | select(.state != "established")] as $dead_twins
  | ($dead_twins + sort_by(.state != "established") | merged(0)) as $session
  | ($settings[[$session.vrf, $session.peer_address] | tostring] // {}) as $setting
  | ($session.state == "established") as $is_up
  | ($setting | cisco_known) + $session + {
      local_as: ($detail.local_as // $setting.local_as // $session.local_as // $only_as),
      reason: (if $is_up then null else [$session.reason, $detail.reason | values] | if .[0] == .[1] then .[0] else join(": ") end end),
      prefixes_in: (if $is_up then $families | map(.prefixes_in) | cisco_sum else null end),
      prefixes_out: (if $is_up then $families | map(.prefixes_out) | cisco_sum else null end),
      _families: $families
    }
  | if .local_as == .remote_as and .ttl_security != true then .max_hops = null else . end;

def cisco_bgp_family_rows: {vrf, peer_address} + ._families[];
