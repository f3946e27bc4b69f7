def cisco_ospf_state: ascii_downcase | if . == "2way" then "2-way" else . end;

# One interface's text. A loopback sends no hellos, so it shows no timers.
def cisco_ospf_interface($version):
  first(capture("Hello (?<hello>\\d+)(?<fraction> msec)?, Dead (?<dead>\\d+)"), {}) as $timers
  | {
      version: $version,
      interface: words[0],
      vrf: cisco_field(", VRF (?<it>[^\\s,]+), Router ID"),
      up: (test("^.* line protocol is up") and (contains("State DOWN") | not)),
      area: (cisco_field("Area (?<it>[\\d.]+)") | dotted),
      router_id: cisco_field("Router ID (?<it>[\\d.]+)"),
      network_type: (cisco_field("Network Type (?<it>\\w+)") | if . then split("_") | join("-") else . end),
      cost: cisco_field("Cost: (?<it>\\d+)"),
      priority: cisco_field(", Priority (?<it>\\d+)"),
      hello: (if $timers.fraction then null else $timers.hello end),
      dead: $timers.dead,
      passive: contains("Passive interface"),
      authentication: (
        if test("(Message digest|Cryptographic|Keychain-based) authentication|(MD5|SHA-?\\d*) [Aa]uthentication") then "digest"
        elif test("(Simple password|Clear text) authentication") then "simple"
        else "none"
        end),
      key_id: cisco_field("(Youngest key id is|Sending SA: Key) (?<it>\\d+)"),
      _process: cisco_field("Process ID (?<it>[^\\s,]+)")
    };

def cisco_ospf_interfaces($version):
  cisco_rows(blocks("^\\s*\\S+ is .*line protocol is "); "^\\s*Interfaces for OSPF")
  | select(contains("OSPF not enabled") | not) | cisco_ospf_interface($version);

def cisco_ospf_neighbor_details:
  cisco_rows(blocks("^\\s*Neighbor ([\\d.]+|N/A), interface address"); "^$")
  | capture("(?s)Neighbor ((?<neighbor_id>[\\d.]+)|N/A), interface address (?<neighbor_address>[\\d.]+).*?via interface (?<interface>[^\\s,]+).*?State is (?<state>\\w+)")
    // error("unknown neighbour: \(first(lines))")
  | .state |= cisco_ospf_state;

def cisco_ospfv3_neighbors:
  cisco_table(
    "^\\s*((?<neighbor_id>[\\d.]+)|N/A) +\\d+ +(?<state>\\w+)/ *\\S+ +(?<expires_sec>\\S+) +\\d+ +(?<interface>\\S+)$";
    "^\\s*(Neighbor ID|OSPFv3 |Neighbors for OSPF|Neighbor is up|Total neighbor count|[*#] Indicates)")
  | .state |= cisco_ospf_state | .expires_sec |= timer_seconds | .version = 3;

# A row for each neighbour of each link, and one for a link without any. A neighbour stays if its link could not be read.
def cisco_with_neighbors($links; $neighbors; key):
  ($neighbors | cisco_grouped(key)) as $on | ($links | by(key)) as $known
  | ($links[] | . + ($on[key | tostring] // [{}])[]), ($neighbors[] | select($known[key | tostring] | not));

# OSPFv3 lists a neighbour once for each address family.
def cisco_ospf_rows($links; $neighbors):
  cisco_with_neighbors($links | unique_by([.version, .interface, .area]); $neighbors | map(.version //= 2) | unique_by(del(.expires_sec)); [.version, .interface]);

# `area 1 stub` under the process, and `ip ospf mtu-ignore` under the interface, as IOS and ASA have them.
def cisco_ospf_configured($config):
  ([$config | under("^(?<six>ipv6 )?router ospf(?<v3>v3)? (?<id>\\d+)") | {
     key: "\(if .six or .v3 then 3 else 2 end) \(.id)",
     value: ([.. | .line? | strings | capture("^area (?<area>[\\d.]+) (?<type>stub|nssa)")] | by(.area | dotted))
   }] | from_entries) as $areas
  | ([$config | under("^interface (?<name>\\S+)") | .name = (cisco_setting("^nameif (?<it>\\S+)") // .name)] | by(.name)) as $ports
  | map(
      (if .version == 2 then "^(ip )?ospf mtu-ignore" else "^(ipv6 ospf|ospfv3).* mtu-ignore" end) as $ignores
      | $areas["\(.version) \(._process)"] as $special
      | .area_type = (if $special and .area then $special[.area].type // "normal" else null end)
      | .mtu_ignore = ($ports[.interface] | if . then cisco_has($ignores) else null end));

def cisco_isis_level: {"level-1": 1, "level-2": 2, "level-2-only": 2, L1: 1, L2: 2}[. // ""] // 3;

# The columns that an IS-IS process and an interface's `circuit-type` decide.
def cisco_isis_circuit($circuit_type):
  (cisco_setting("^is-type (?<it>\\S+)") | cisco_isis_level) as $own
  | (if $own == 3 then $circuit_type | cisco_isis_level else $own end) as $level
  | {level: $level, circuit_level: $level}
    + first((.children[]?.line | capture("^net (?<area>\\S+)\\.(?<system_id>\\w{4}\\.\\w{4}\\.\\w{4})\\.00$")), {});

def cisco_isis_adjacency(in_full):
  {interface: (.interface | in_full), level: (.level | cisco_isis_level), state, neighbor_id: .id, expires_sec,
   peer: (.id | if test("^\\w{4}\\.\\w{4}\\.\\w{4}$") then null else . end)};

# As IOS and ASA list them.
def cisco_isis_neighbors(in_full):
  cisco_table(
    "^\\s*(?<id>\\S+?) *(?<level>L1L2|L1|L2) +(?<interface>\\S+) +([\\d.]+ +)?(?<state>UP|INIT|DOWN) ( *(?<expires_sec>\\d+) )?";
    "^\\s*((Tag|Area) \\S+:|System Id +Type)")
  | cisco_isis_adjacency(in_full);
