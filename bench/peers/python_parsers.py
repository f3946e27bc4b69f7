"""CPU seconds for each case, warm, in one of the Python parsers."""

import json
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

Case = dict[str, str]
Parse = Callable[[], object]


def device_parse(case: Case) -> Parse:
    from genie.conf.base import Device

    device = Device("device", os=case["os"])
    return lambda: device.parse(case["command"], output=case["output"])


def bare_cli(case: Case) -> Parse:
    from genie.conf.base import Device
    from genie.libs.parser.utils import get_parser

    device = Device("device", os=case["os"])
    parser, arguments = get_parser(case["command"], device)
    # A distributor's `cli` runs another parser whole, schema check and all.
    parser = getattr(sys.modules[parser.__module__], parser.__name__.removesuffix("Distributor"))
    return lambda: parser(device=device).cli(output=case["output"], **arguments)


def parse_output(case: Case) -> Parse:
    from ntc_templates import parse

    return lambda: parse.parse_output(case["os"], case["command"], case["output"])


def precompiled(case: Case) -> Parse:
    import ntc_templates
    import textfsm

    name = f"{case['os']}_{case['command'].replace(' ', '_')}.textfsm"
    with (Path(ntc_templates.__file__).with_name("templates") / name).open() as template:
        machine = textfsm.TextFSM(template)
    return lambda: (machine.Reset(), machine.ParseText(case["output"]))


def cost(parse: Parse, times: int) -> float:
    """The best of the runs after a first one."""
    return min(timeit.repeat(parse, timer=time.process_time, number=1, repeat=times + 1)[1:])


request = json.load(sys.stdin)
prepare = {way.__name__: way for way in (device_parse, bare_cli, parse_output, precompiled)}[request["way"]]
print(json.dumps([cost(prepare(case), request["times"]) for case in request["cases"]]))
