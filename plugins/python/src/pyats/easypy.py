"""What a script may ask about its job. Job files themselves are not run."""

from types import SimpleNamespace

from sandbox.files import FOLDER

runtime = SimpleNamespace(directory=FOLDER, job=SimpleNamespace(name="job", uid="job"))
