"""Records what real pyATS says of the scripts in aetest/, or of those named. It needs pyats[library]."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from verdicts import JOB, RECORDED, SCRIPTS, verdicts


def report_of(script):
    with tempfile.TemporaryDirectory() as folder:
        job = JOB if script == JOB else Path(folder, "job.py")
        if job != JOB:
            job.write_text(f"from pyats.easypy import run\n\ndef main():\n    run(testscript={str(script)!r})\n")
        environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        options = ["--no-mail", "--archive-dir", folder, "--runinfo-dir", folder]
        subprocess.run(["pyats", "run", "job", job, *options], capture_output=True, env=environment, cwd=folder)
        with zipfile.ZipFile(next(Path(folder).rglob("*.zip"))) as archive:
            return json.loads(archive.read("results.json"))


if __name__ == "__main__":
    named = [script for script in [*SCRIPTS, JOB] if script.stem in sys.argv[1:]]
    recorded = json.loads(RECORDED.read_text()) if named else {}
    recorded |= {script.stem: verdicts(report_of(script)) for script in named or [*SCRIPTS, JOB]}
    RECORDED.write_text(json.dumps(recorded, indent=1) + "\n")
