"""Records what real pyATS says of the scripts in aetest/. Run it with a Python that has pyATS."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from verdicts import RECORDED, SCRIPTS, verdicts


def report_of(script):
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job.py")
        job.write_text(f"from pyats.easypy import run\n\ndef main():\n    run(testscript={str(script)!r})\n")
        environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        options = ["--no-mail", "--archive-dir", folder, "--runinfo-dir", folder]
        subprocess.run(["pyats", "run", "job", job, *options], capture_output=True, env=environment)
        with zipfile.ZipFile(next(Path(folder).rglob("*.zip"))) as archive:
            return json.loads(archive.read("results.json"))


if __name__ == "__main__":
    recorded = {script.stem: verdicts(report_of(script)) for script in SCRIPTS}
    RECORDED.write_text(json.dumps(recorded, indent=1) + "\n")
