site: fra
parameters: {mtu: 9000}
testcases:
  Mtu: {owner: noc}
