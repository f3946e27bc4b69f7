def iosxr_chassis:
  first(blocks("^\\s*NAME: ") | select(test("(?i)NAME: \"(rack|chassis)( ?\\d+)?( |\")")) | capture("SN: *(?<serial>[^\\s,]+)") | select(.serial != "N/A"));

# Names that start with `**` are the system's own.
def iosxr_vrfs: [cisco_ip_interfaces.vrf | values | select(. != "default" and (startswith("**") | not))] | unique[];

def iosxr_routes: read_cisco_routes | select(.vrf | startswith("**") | not);

# Each card lists the entries of a bundle.
def iosxr_arp($vrf):
  [
    cisco_table(
      "^\\s*(?<address>[\\d.]+) +\\S+ +(?<mac>\\w{4}\\.\\w{4}\\.\\w{4}) +(?<state>\\S+) .*?(?<interface>\\S+)$";
      "^\\s*(Address +Age|\\d+/\\w+/\\w+$)")
    | if .mac == "0000.0000.0000" or .state == "Incomplete" then .mac = null | .state = "failed"
      else .state |= ({Dynamic: "dynamic", Probe: "dynamic", EVPN_SYNC: "remote"}[.] // "static")
      end
    | .vrf = $vrf
  ] | unique[];

def iosxr_ipv6_neighbors($vrf): [cisco_ipv6_neighbors($vrf; iosxr_interface_name)] | unique[];

# The line cards that run, or on a router without any, its processor.
def iosxr_cards:
  [lines | capture("^\\s*(?<node>\\d+/\\w+/CPU\\d) .*(IOS XR RUN|OPERATIONAL)").node]
  | (map(select(test("^\\d+/\\d+/"))) | select(. != [])) // .[:1]
  | if . == [] then error("no card runs") else .[] end;

def iosxr_macs:
  cisco_table(
    "^\\s*(?<mac>\\w{4}\\.\\w{4}\\.\\w{4}) +(?<type>\\S+) +(?<port>\\S+)";
    "^\\s*(To Resynchronize|l2vpn resynchronize|Mac Address +Type)")
  | (.port | test("^[A-Za-z-]+\\d")) as $is_local
  | {mac, interface: (if $is_local then .port | iosxr_interface_name else null end),
     kind: (if .type == "EVPN" or (.port | startswith("(")) then "remote" elif .type == "dynamic" then "dynamic" else "static" end)};

# What `apply-group` adds is not in the text, so the lack of a line would prove nothing.
def iosxr_whole_sections($pattern):
  select(any(.[]; .line | startswith("apply-group")) | not) | under($pattern)
  | select(any(.. | .line? | strings; startswith("apply-group")) | not);

# A process, and each of its VRFs.
def iosxr_instances: {vrf: "default", children}, (.children | under("^vrf (?<vrf>\\S+)$"));

def iosxr_bgp_configured:
  iosxr_whole_sections("^router bgp ")
  | ([.children | under("^(?<key>(neighbor|session)-group \\S+)") | {key, value: [.children[].line]}] | from_entries) as $groups
  | iosxr_instances | .vrf as $vrf
  | .children | under("^neighbor (?<address>[^\\s/]+)$")
  | {vrf: $vrf, peer_address: .address} + ([[.children[].line] | cisco_bgp_inherited($groups; 8)] | cisco_bgp_settings);

def iosxr_bgp_sessions:
  cisco_bgp_sessions(
    .bgp_summary + .bgp_vrf_summary; (if .bgp_summary == [] then [] else .bgp_neighbors end) + .bgp_vrf_neighbors;
    [.cisco_config | iosxr_bgp_configured]);

def iosxr_heading_vrf: cisco_field("^\\s*\\w+ for OSPF.*, VRF (?<it>\\S+)") // "default";

def iosxr_ospf_neighbors:
  ([blocks("^\\s*Neighbors for OSPF")] | select(. != [])[]) // .
  | iosxr_heading_vrf as $vrf | read_timed_ospf_neighbors | .vrf = $vrf;

def iosxr_ospf_interfaces($version):
  ([blocks("^\\s*Interfaces for OSPF")] | select(. != [])[]) // .
  | iosxr_heading_vrf as $vrf | cisco_ospf_interfaces($version) | .vrf //= $vrf;

# An interface inherits from its area, and the area from its process.
def iosxr_ospf_configured:
  iosxr_whole_sections("^router ospf(?<v3>v3)? ") | . as $process
  | iosxr_instances | . as $instance
  | .children | under("^area ") | . as $area
  | .children | under("^interface (?<interface>\\S+)")
  | {
      version: (if $process.v3 then 3 else 2 end), interface, vrf: $instance.vrf,
      area_type: ($area | cisco_setting("^(?<it>stub|nssa)") // "normal"),
      mtu_ignore: (first((., $area, $instance, $process | cisco_setting("^(?<it>mtu-ignore.*)") | values), "disable") | endswith("disable") | not)
    };

def iosxr_ospf_rows:
  ([.cisco_config | iosxr_ospf_configured] | by([.version, .interface])) as $configured
  | cisco_ospf_rows(.ospf_interfaces + .ospf_vrf_interfaces + .ospfv3_interfaces; .ospf_neighbors + .ospf_vrf_neighbors + .ospfv3_neighbors)
  | . + ($configured[[.version, .interface] | tostring] // {});

def iosxr_isis_neighbors:
  cisco_table(
    "^\\s*(?<id>\\S+) +(?<interface>\\S+) +\\S+ +(?<state>Up|Init|Down) +\\d+ +(?<level>L1L2|L1|L2)";
    "^\\s*(IS-IS .*neighbors:|System Id +Interface|Total neighbor count|%? ?No IS-?IS)")
  | cisco_isis_adjacency(iosxr_interface_name);

def iosxr_isis_circuits:
  under("^router isis ") | . as $process
  | (first(.children | under("^address-family ipv4 unicast") | cisco_setting("^metric-style (?<it>narrow|wide|transition)") | values) // "narrow") as $style
  | .children | under("^interface (?<name>\\S+)") | select(cisco_has("^shutdown$") | not)
  | cisco_setting("^circuit-type (?<it>\\S+)") as $circuit_type
  | ($process | cisco_isis_circuit($circuit_type)) + {
      interface: .name,
      passive: cisco_has("^passive$"),
      families: ([.children | under("^address-family (?<name>ipv[46]) unicast").name] | sort | join(" ")),
      metric_style: $style,
      network_type: (if .name | startswith("Loopback") then "loopback" elif cisco_has("^point-to-point$") then "point-to-point" else "broadcast" end),
      authentication: (
        if cisco_has("^hello-password (hmac-md5|keychain)") then "digest" elif cisco_has("^hello-password (?:text|clear|encrypted)") then "simple" else "none" end)
    };
