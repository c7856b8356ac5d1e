"""Statedeck works where it is installed, with no checkout, no Graphviz and no fonts on the machine."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest
from PIL import Image, ImageChops

from tests.support.server import Server

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments, "--no-deps")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from just what the Dockerfile copies, so that these tests speak for the image too."""
    folder, source = tmp_path_factory.mktemp("wheel"), tmp_path_factory.mktemp("source")
    for *names, target in map(str.split, re.findall(r"^COPY (.*)", (ROOT / "Dockerfile").read_text(), re.M)):
        for name in names:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / target)
    pip("wheel", source, "--constraint", source / "constraints.txt", "--wheel-dir", folder)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(params=["wheel", "git"])
def requirement(request):
    if request.param == "wheel":
        return request.getfixturevalue("wheel")
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("This is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture
def installed(requirement, tmp_path):
    """How to run the command from a fresh install, which borrows only our dependencies."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path / "venv"}))
    pip("--python", python, "install", requirement)
    # A folder named in a .pth file has its own .pth files ignored, the editable install's among them.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = {"PATH": str(python.parent), "HOME": str(tmp_path), "STATEDECK_FONT_PATH": ""}
    environment |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    where = run(
        python, "-c", "import statedeck_web; print(statedeck_web.__file__)", env=environment, cwd=tmp_path
    )
    assert Path(where.decode().strip()).is_relative_to(packages)
    return {"command": [python.with_name("statedeck")], "environment": environment}


def test_the_wheel_holds_two_packages_and_every_file_of_theirs(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert {name.partition("/")[0] for name in names} == {"statedeck", "statedeck_web"}
    assert {
        f"statedeck_web/{path.relative_to(ROOT).as_posix()}"
        for folder in ("templates", "static")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and not path.name.startswith(".")
    } <= names


def test_an_install_serves_the_app_and_draws_real_letters(installed, tmp_path):
    with (
        Server(tmp_path, "--no-auth", **installed) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client,
    ):

        def picture_of(state):
            client.post(
                "/api/definitions",
                content=json.dumps({"name": "w", "initialState": state, "states": {state: {}}}),
            )
            return Image.open(io.BytesIO(client.get("/workflows/w/export/png").content)).convert("L")

        # Missing glyphs would be boxes, all of one width and one shape.
        narrow, wide, mixed, swapped = map(picture_of, ("i" * 30, "W" * 30, "oH" * 9, "Ho" * 9))
        assert wide.width > 2 * narrow.width
        assert ImageChops.difference(mixed, swapped).getextrema()[1] > 200
        assert 'aria-label="Add example order"' in client.get("/").text
        assert 'data-state="HoHo' in client.get("/workflows/w").text
        for path in (
            "css/base.css",
            "js/page.js",
            "vendor/htmx/htmx.min.js",
            "vendor/inter/Inter-Regular.ttf",
        ):
            assert client.get(f"/assets/{path}").status_code == 200
