"""Run pip in a process of its own, with the Python that QGIS embeds."""

import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from qgis.PyQt.QtCore import QProcess, QProcessEnvironment

from ...core.errors import BareEarthError
from ...core.progress import Progress
from ..translation import tr

POLL_MS = 100
LINES_AT_HALF_WAY = 20  # pip does not know how much is left, so the bar creeps with its output
PLAIN = "--no-input", "--disable-pip-version-check", "--no-color", "--progress-bar=off"


def interpreter() -> Path:
    """Not sys.executable, which on Windows and macOS is QGIS itself."""
    folders = Path(sys.prefix, "bin"), Path(sys.prefix), Path(sys.executable).parent
    for folder in folders:
        for name in f"python{sysconfig.get_python_version()}", "python3", "python", "python.exe":
            if (folder / name).is_file():
                return folder / name
    message = tr(
        "QGIS's Python program is not found in {}. Install the libraries by hand, as "
        "docs/install.md in the plugin's folder describes."
    )
    raise BareEarthError(message.format(", ".join(map(str, folders))))


def _environment(scratch: Path) -> QProcessEnvironment:
    environment = QProcessEnvironment.systemEnvironment()
    # pip must count as installed just what QGIS can import.
    environment.insert("PYTHONPATH", os.pathsep.join(filter(None, sys.path)))
    environment.insert("PYTHONIOENCODING", "utf-8")
    environment.insert("PYTHONUNBUFFERED", "1")
    environment.insert("TMPDIR", str(scratch))  # a cancelled pip cannot tidy up
    return environment


def run_pip(arguments: list[str], scratch: Path, progress: Progress) -> None:
    """Takes wheels only: building from source would need a compiler."""
    if find_spec("pip") is None:
        raise BareEarthError(
            tr(
                "QGIS's Python has no pip. Add the package python3-pip with your system's package "
                "manager, or with OSGeo4W Setup on Windows, and run this again."
            )
        )
    process = QProcess()
    process.setProcessEnvironment(_environment(scratch))
    process.setWorkingDirectory(str(scratch))
    process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
    process.start(str(interpreter()), ["-m", "pip", *arguments, "--only-binary=:all:", *PLAIN])
    if not process.waitForStarted():
        message = tr("{} cannot be started ({}). Check that you may run it.")
        raise BareEarthError(message.format(process.program(), process.errorString()))
    try:
        lines = _follow(process, progress)
    finally:
        process.kill()
        process.waitForFinished()
    if process.exitStatus() != QProcess.ExitStatus.NormalExit or process.exitCode():
        raise BareEarthError(_explain(lines))
    progress.advance(1)


def _follow(process: QProcess, progress: Progress) -> list[str]:
    lines: list[str] = []
    while process.state() != QProcess.ProcessState.NotRunning:
        process.waitForFinished(POLL_MS)
        while process.canReadLine():
            line = bytes(process.readLine()).decode(errors="replace").strip()
            if line and not line.startswith("Requirement already satisfied"):
                lines.append(line)
                progress.say(line)
        progress.advance(len(lines) / (len(lines) + LINES_AT_HALF_WAY))
    return lines


def _explain(lines: list[str]) -> str:
    if any("ResolutionImpossible" in line for line in lines):
        return tr(
            "Nothing was installed: no release suits the libraries that this QGIS already has, "
            "and those are never replaced. The log names the conflict. Update that library in the "
            "way it was installed, or use another version of QGIS."
        )
    errors = [line for line in lines if line.startswith("ERROR")] or lines
    message = tr(
        "Nothing was installed: pip failed. Check the network, the proxy and the free disk space, "
        "or that the folder of wheels was filled for this version of QGIS. {}"
    )
    return message.format(" ".join(errors[-1:]))
