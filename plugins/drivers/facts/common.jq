# Each item of a list, for devices that give a lone item bare and leave out an empty list.
def items: if type == "array" then .[] elif . == null then empty else . end;

# "10.0.0.1/24" as two columns.
def address_and_length: split("/") | {address: .[0], prefix_length: .[1]};

# An OSPF area or a router id, dotted however it was written.
def dotted:
  if . == null or (tostring | test("\\.")) then .
  else tonumber | [16777216, 65536, 256, 1] as $units | [. / $units[] | floor % 256 | tostring] | join(".")
  end;

# An AS number, also from the form "1.10".
def as_number:
  if type == "string" then split(".") | reduce .[] as $part (0; . * 65536 + ($part | tonumber)) else . end;

# The numbers of "1-3,7".
def numbers_in: split(",")[] | words | join("") | select(. != "") | split("-") | map(tonumber) | range(.[0]; .[-1] + 1);

# A list as an object, for looking its items up by `key`.
def by(key): reduce .[] as $item ({}; .[$item | key | tostring] = $item);

# Joins the objects of a list that agree in `key`. The first value that is not null wins.
def merged(key): group_by(key)[] | reverse | map(with_entries(select(.value != null))) | add;

# The nodes of a list of configuration nodes whose line matches, each with its named groups.
def under($pattern): .[] | (.line | capture($pattern)) + .;

def config_rows($section):
  .[] | .line as $line
  | {section: $section, line: $line},
    (select(.children != []).children | config_rows(if $section == "" then $line else "\($section) > \($line)" end));

# A timer such as "00:00:35" or "3.187s", or null.
def timer_seconds: if . == null then . else first((capture("^(?<it>\\d+(\\.\\d+)?)s?$").it | tonumber), read_seconds, null) end;

# The timers of a BGP session, from its hold time and the time since its peer was heard. A hold time of 0 is none.
def hold_timers($hold; $silence):
  [$hold, $silence | if . then tostring | timer_seconds else . end] as [$hold, $silence]
  | if $hold and $silence and $hold > 0 then {hold_sec: $hold, expires_sec: ($hold - $silence)} else {} end;

# `read_ospf_neighbors`, with the dead times of a list that has them.
def read_timed_ospf_neighbors:
  ([select(contains("Dead Time")) | lines | capture("^\\s*(?<id>[\\d.]+) .* (?<left>\\d+:\\d\\d:\\d\\d) +(?<address>[\\d.]+) ")] | by([.id, .address])) as $timers
  | read_ospf_neighbors | .expires_sec = ($timers[[.neighbor_id, .neighbor_address] | tostring].left | timer_seconds);
