def ospf_state: if . == "2Way" then "2-way" else . end;

def ospf_instances_in_json: reply("ospf-neighbor-information-all") | elements("ospf-instance-neighbor") | leaf("ospf-instance-name");

def ospf_neighbors_in_json:
  reply("ospf-neighbor-information-all") | elements("ospf-instance-neighbor") | (leaf("ospf-instance-name") | vrf_of_instance) as $vrf
  | (., elements("ospf-realm-neighbor")) | elements("ospf-neighbor")
  | { $vrf, version: 2, interface: leaf("interface-name"), neighbor_id: leaf("neighbor-id"),
      neighbor_address: leaf("neighbor-address"), state: (leaf("ospf-neighbor-state") | ospf_state),
      expires_sec: (leaf("activity-timer") | timer_seconds) };

# Version 3 puts the id first, and the address on the next line.
def ospf_neighbors_in_text($version):
  foreach (lines | select(test("^\\s*(Address|ID) +Interface |^\\s*Realm: ") | not)) as $line ({vrf: "default"};
    ($line | words) as $words
    | if $words[0] == "Instance:" then {vrf: ($words[1] | vrf_of_instance)}
      elif $words[0] == "Neighbor-address" then .neighbor_address = $words[1]
      elif $line | test("^\\s*[\\d.]+ +\\S+ +\\w+ +([\\d.]+ +)?\\d+ +\\d+$") | not then $line | unknown_line
      else {vrf, $version, interface: $words[1], state: ($words[2] | ospf_state), expires_sec: $words[-1]}
        + if $version == 2 then {neighbor_address: $words[0], neighbor_id: $words[3]} else {neighbor_id: $words[0]} end
      end)
  | select(.neighbor_address);

def ospf_interface_row:
  { vrf, version, interface, area, hello, dead, cost, priority, passive, key_id,
    up: (.state != "Down"),
    _neighbors: (.neighbors | whole_number),
    network_type: {LAN: "broadcast", P2P: "point-to-point", P2MP: "point-to-multipoint", NBMA: "non-broadcast"}[.type // ""],
    area_type: {"Not Stub": "normal", Stub: "stub", "Stub NSSA": "nssa"}[.stub // ""],
    authentication: {None: "none", Password: "simple", MD5: "digest"}[.authentication // ""] };

def ospf_interfaces_in_json($vrf):
  reply("ospf-interface-information") | elements("ospf-interface")
  | { $vrf, version: 2, interface: leaf("interface-name"), state: leaf("ospf-interface-state"), area: leaf("ospf-area"),
      type: leaf("interface-type"), hello: leaf("hello-interval"), dead: leaf("dead-interval"), cost: leaf("interface-cost"),
      priority: leaf("router-priority"), neighbors: leaf("neighbor-count"), passive: has("passive"), stub: leaf("ospf-stub-type"),
      authentication: leaf("authentication-type") }
  | ospf_interface_row;

def ospf_interfaces_in_text($vrf; $version):
  "^\\s*(?<interface>\\S+) +(?<state>\\w+) +(?<area>\\d+\\.[\\d.]+) +[\\d.]+ +[\\d.]+ +(?<neighbors>\\d+)" as $row
  | headed("Interface +State +Area|(?m)\($row)") | blocks($row)
  | capture($row)
    + { $vrf, $version, type: after("Type:? (?<v>\\w+),"), hello: after("Hello:? (?<v>\\d+)"), dead: after("Dead:? (?<v>\\d+)"),
        cost: after("Cost:? (?<v>\\d+)"), priority: after("Priority:? (?<v>\\d+)"), passive: contains("Passive"),
        stub: after("ReXmit:? \\d+, (?<v>.*)"), authentication: after("Auth type: (?<v>\\w+)"), key_id: after("Active key ID:? (?<v>\\d+)") }
  | ospf_interface_row;

def ospf_overview_in_json:
  reply("ospf-overview-information") | elements("ospf-overview")
  | {vrf: (leaf("instance-name") | vrf_of_instance), router_id: leaf("ospf-router-id")};

# Each neighbour with the settings of its interface, and each interface that has no neighbour.
def with_neighbors($neighbors; key):
  by(key) as $links | ($neighbors | by(key)) as $taken
  | ($neighbors[] | ($links[key] // {}) + .), (.[] | select($taken[key] == null));

def ospf_rows:
  (.ospf_router_ids | by(.vrf)) as $ids | (.ospf_neighbors + .ospf3_neighbors) as $neighbors
  | .ospf_interfaces + .ospf_instance_interfaces + .ospf3_interfaces
  | with_neighbors($neighbors; "\(.version) \(.interface)")
  # A row without a state says that there is no neighbour. One may have come up between the two commands.
  | select(.state or (._neighbors // 0) == 0)
  | .router_id = $ids[.vrf].router_id;

# An adjacency that is not up may also be New, One-way or Rejected.
def isis_adjacencies_in_text:
  headed("Interface +System") | lines | select(test("^\\s*Interface +System") | not)
  | capture("^\\s*(?<interface>\\S+) +(?<neighbor_id>\\S+) +(?<level>[0-3]) +!? *(?<state>[A-Z][\\w-]+) +(?<expires_sec>\\d+)") // unknown_line
  | .peer = (if .neighbor_id | test("^(\\w{4}\\.){2}\\w{4}$") then null else .neighbor_id end)
  | .state |= (if . == "Up" then "up" elif . == "Down" or . == "Rejected" then "down" else "init" end);

# Each level's column has its designated router, or the reason why it has none.
def isis_interfaces_in_text:
  headed("Interface +L +CirID") | lines | select(test("^\\s*(IS-IS interface|Interface +L )") | not)
  | capture("^\\s*(?<interface>\\S+) +\\d +0x\\w+ +(?<one>Point to Point|\\S+) +(?<two>Point to Point|\\S+) +\\d+/\\d+") // unknown_line
  | [.one, .two | select(. != "Disabled")] as $running
  | ((if .one == "Disabled" then 0 else 1 end) + (if .two == "Disabled" then 0 else 2 end) | select(. > 0)) as $level
  | { interface, $level, circuit_level: $level, _instance: $each, passive: ($running | all(. == "Passive")),
      network_type: (if .interface | startswith("lo") then "loopback"
        elif $running | any(. == "Point to Point") then "point-to-point"
        elif $running | all(. == "Passive" or . == "Down") then null
        else "broadcast" end) };

def isis_overview_in_text:
  headed("(?i)Instance: ")
  | { instance: $each, system_id: after("Sysid: (?<v>\\S+)"), area: after("Areaid: (?<v>[\\w.]+)"),
      styles: ([blocks("^\\s*Level [12]$")
        | { level: words[1],
            style: (if contains("Narrow metrics are enabled") and contains("Wide metrics are enabled") then "transition"
              else after("(?<v>Wide|Narrow) metrics are enabled") end) }] | by(.level)) };

def isis_authentication_in_text:
  headed("IIH Auth") | lines | capture("^\\s*(?<interface>\\S+) +[12] +(?<hello>\\w+) ")
  | {interface, authentication: {None: "none", Simple: "simple", MD5: "digest"}[.hello]};

def isis_rows:
  (.isis_overviews | by(.instance)) as $overviews | (.isis_authentication | by(.interface)) as $keys
  | (.isis_adjacencies + .isis_other_adjacencies) as $adjacencies
  | .isis_interfaces | with_neighbors($adjacencies; .interface)
  | $overviews[._instance // ""] as $overview
  | ([$overview.styles[.level | tostring | if . == "3" then "1", "2" else . end].style] | unique) as $styles
  | . + ($overview | {system_id, area}) + ($keys[.interface] | {authentication})
  | .metric_style = (if ($styles | length) == 1 then $styles[0] else null end);
