import os

from pyats.datastructures.logic import And, Not, Or
from pyats.easypy import Task, run

TOP = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main(runtime):
    script, data = os.path.join(TOP, "checks.py"), os.path.join(TOP, "data", "site.yaml")
    run(testscript=script, runtime=runtime, mtu=1500)
    run(script, datafile=data, taskid="with_data")
    run(script, datafile=data, mtu=1, uids=Or("common_setup", "^mtu_of_ams$"))
    run(script, mtu=9000, uids=And("Routing", Not("second")))
    run(script, mtu=9000, groups=And("sanity", Not("slow")))
    run(script, mtu=1, max_failures=1)
    run(script, mtu=9000, random=True, random_seed=3)
    task = Task(testscript=script, mtu=9000, datafile={"testcases": {"Routing": {"groups": ["x"]}}}, groups=Or("x"))
    task.start()
    task.wait()
    if task.result:
        run(os.path.join(TOP, "missing.py"))
