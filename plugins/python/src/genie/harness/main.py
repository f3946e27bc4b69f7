"""`gRun`, for triggers whose classes are among the user's files."""

from types import ModuleType
from typing import Any

from pyats import aetest
from pyats.aetest import datafile, tasks
from pyats.results import TestResult
from pyats.topology import loader
from sandbox.absent import NotOffered


def gRun(
    trigger_datafile: str | None = None,
    trigger_uids: Any = None,
    trigger_groups: Any = None,
    testbed: object = None,
    runtime: object = None,
    taskid: str | None = None,
    **others: object,
) -> TestResult:
    if unknown := [name for name, value in others.items() if value] or ["triggers of Genie's own"] * (
        not trigger_datafile
    ):
        raise NotOffered(f"gRun takes a trigger_datafile with trigger_uids or trigger_groups, not {', '.join(unknown)}")
    triggers = datafile.read(tasks.find(str(trigger_datafile)))
    script = ModuleType("genie_testscript")
    script.__file__ = "genie_testscript.py"
    vars(script)["common_setup"] = type("CommonSetup", (aetest.CommonSetup,), {"connect": aetest.subsection(_connect)})
    used = []
    for uid in _chosen(triggers, trigger_uids, trigger_groups):
        settings = dict(triggers[uid])
        source = settings.pop("source")
        if "pkg" in source or source["class"].startswith("genie."):
            hint = "run a Blitz datafile itself, with `netsluice test`"
            raise NotOffered(f"the trigger {uid} is one of Genie's, which gRun does not offer; {hint}")
        for key in ("devices_attributes", "count", "sections"):
            if key in settings:
                raise NotOffered(f"`{key}` of the trigger {uid} is not offered")
        for name in settings.pop("devices", ["uut"]):
            used.append(loader.load().devices[name])
            case = type(uid, (datafile.imported(source["class"]),), {"uid": f"{uid}.{name}", "__module__": uid})
            own = {key: settings[key] for key in ("groups", "processors") if key in settings}
            datafile.update(case, own | {"parameters": settings | settings.get("parameters", {}) | {"uut": used[-1]}})
            vars(script)[f"{uid}.{name}"] = case
    if not used:
        raise LookupError(f"trigger_uids and trigger_groups select no trigger of {trigger_datafile}")
    return tasks.run_module(script, taskid, devices_under_test=used).verdict.result


def _connect(_self: object, devices_under_test: list[Any]) -> None:
    for device in devices_under_test:
        device.connect()


def _chosen(triggers: dict[str, Any], uids: Any, groups: Any) -> list[str]:
    known = [uid for uid, settings in triggers.items() if isinstance(settings, dict) and "source" in settings]
    if isinstance(uids, list | tuple):
        if missing := [uid for uid in uids if uid not in known]:
            raise LookupError(f"the trigger datafile gives no source for {', '.join(missing)}")
        known, uids = list(uids), None
    has_uid, has_group = (tasks.selection(each) or (lambda *_names: True) for each in (uids, groups))
    return [uid for uid in known if has_uid(uid) and has_group(*triggers[uid].get("groups", ()))]
