"""A tool in Python. Each exported interface is a class of the same name."""

import json

from componentize_py_types import Err
from wit_world.imports import cli
from wit_world.imports.types import Error


class RunTool:
    def call(self, name: str, arguments: str) -> str:
        device_name = json.loads(arguments)["device_name"]
        # A refusal or failure of the host is raised as Err, and reaches the agent with its code.
        with cli.Device.open(device_name) as device:
            reading = device.read("show ip interface brief", cli.ReadOptions(parse=True, timeout_sec=None, attempts=1))
        if not isinstance(reading.output, cli.Output_Parsed):
            raise Err(Error("UNSUPPORTED", f"no parser understands the interfaces of {device_name}", None, None, None))
        interfaces = json.loads(reading.output.value.value)["interface"]
        down = {port: facts["status"] for port, facts in interfaces.items() if facts["protocol"] != "up"}
        return json.dumps({"device": device_name, "down": down})
