"""The AEtest scripts that are compared with real pyATS, and the form of the comparison."""

from pathlib import Path

SCRIPTS = sorted(Path(__file__).with_name("aetest").glob("*.py"))
JOB = Path(__file__).with_name("aetest") / "project/job/job.py"
RECORDED = Path(__file__).with_name("aetest") / "verdicts.json"


def verdicts(results):
    """One line for each section and step of a results.json, then its summary."""

    def lines(sections, path):
        for section in sections or []:
            # pyATS also lists processors, and the skip decorators that it builds from them.
            if "Processor" not in section["type"]:
                name = f"{path}{section['id']}"
                yield f"{section['type']} {name}: {section['result']['value']}"
                yield from lines(section.get("sections"), f"{name} / ")

    report = results["report"]
    summary = " ".join(f"{key}={value:g}" for key, value in sorted(report["summary"].items()))
    tasks = report["tasks"]
    labels = [f"{task['id']} / " if len(tasks) > 1 else "" for task in tasks]
    return [
        *(line for task, label in zip(tasks, labels, strict=True) for line in lines(task.get("sections"), label)),
        summary,
    ]
