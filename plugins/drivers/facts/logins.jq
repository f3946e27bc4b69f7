def login_is_address: test("^(\\d+\\.){3}\\d+$|^[\\da-fA-F]*:[\\da-fA-F]*:[\\da-fA-F:.]*$") and (test("^\\d\\d:\\d\\d:\\d\\d$") | not);

# Of `show users`, where a star marks the asker's line. A place that is shown by name says nothing.
def login_users:
  if test("(?i)\\bline\\b") | not then error("it has no heading") end
  | lines | select(test("\\b(vty|pts/)"))
  | {own: test("^\\s*\\*|\\*$"), remote_address: (first(words[] | ltrimstr("(") | rtrimstr(")") | select(login_is_address)) // null)};

# Of a list of TCP connections, in which a dot or a colon comes before each port.
def login_sockets:
  lines | select(test("\\bESTAB"))
  | [words[] | capture("^(?<address>.+)[.:](?<port>\\d+)$") | select(.address | login_is_address)]
  | select(length == 2) | {local_address: .[0].address, remote_address: .[1].address, _port: .[0].port};

def login_is_for_managers: ._port | test("^(22|23|443|830)$");

# The connections of the asker's own address if that is known, and else all of the ports that managers use.
def login_rows:
  (first(.login_users[] | select(.own).remote_address | values) // null) as $own
  | [.login_sockets[] | select(if $own then (.remote_address | ascii_downcase) == ($own | ascii_downcase) else login_is_for_managers end)]
  | if any(.[]; login_is_for_managers) then map(select(login_is_for_managers)) end
  | if . != [] then .[] | .own = (if $own then true else null end)
    elif $own then {remote_address: $own, own: true}
    else empty
    end;
