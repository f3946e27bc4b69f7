variables:
  maker: Juniper
  mtu: 1500
