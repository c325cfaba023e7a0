"""Builds the wheel with the standard library alone, so pip needs no network and leaves nothing in node_modules."""

from __future__ import annotations

import base64
import hashlib
import re
import zipfile
from pathlib import Path

METADATA = """Metadata-Version: 2.1
Name: queuestone
Version: {version}
Summary: A client and pytest plugin for the Queuestone queue emulator
License: MIT
Requires-Python: >=3.9
"""


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    sources = {path.as_posix(): path.read_text(encoding="utf-8") for path in sorted(Path("queuestone").rglob("*.py"))}
    [version] = re.findall(r'^__version__ = "(.+)"$', sources["queuestone/__init__.py"], re.MULTILINE)
    info = f"queuestone-{version}.dist-info"
    files = {
        **sources,
        "queuestone/py.typed": "",
        f"{info}/METADATA": METADATA.format(version=version),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: queuestone\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[pytest11]\nqueuestone = queuestone\n",
    }
    record = "".join(_record_line(path, text.encode()) for path, text in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n"
    name = f"queuestone-{version}-py3-none-any.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return name


def _record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(content)}\n"
