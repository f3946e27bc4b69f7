extends: base.yaml
site: ams
testcases:
  Mtu:
    uid: mtu_of_ams
    parameters:
      label: "%{site}-%{parameters.mtu}"
  Spare:
    processors:
      pre:
        - processor: lib.limits.skip_because
          kwargs: {reason: not in use}
