"""A wheel, and pip on the repository, each give a toolwash that works outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from ..support.samples import ENV, TOKEN

ROOT = Path(__file__).parents[2]


def run(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    """A repository of the files as they are now, committed or not."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "all"],
    ):
        run("git", *words, cwd=folder)
    return f"git+file://{folder}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_it_works_once_installed(tmp_path, source):
    venv = tmp_path / "venv"
    (tmp_path / "source").mkdir()
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    install = sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile"
    # The wheel brings its own dependencies, which shows that all are declared. Once is enough for that.
    run(*install, *([] if source is wheel else ["--no-deps"]), source(tmp_path / "source"))
    if source is repository:
        (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(tmp_path / "source")
    command, options = venv / "bin/toolwash", {"cwd": tmp_path}
    assert run(venv / "bin/python", "-c", "import toolwash_rules as it; print(it.__file__)", **options).startswith(
        str(venv)
    )
    assert TOKEN not in run(command, "clean", input=ENV, **options)
    assert "yes No secret reached the model." in run(command, "demo", **options)
    (tmp_path / "talk.json").write_text('[{"role": "user", "content": "Hello."}]')
    assert "<html" in run(command, "audit", "talk.json", "--format", "html", **options)
