"""Build dist/bareearth.zip, which QGIS installs. It needs only the standard library."""

import sys
import zipfile
from configparser import ConfigParser
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
CONTENTS = (
    *("metadata.txt", "LICENSE", "README.md", "CHANGELOG.md", "__init__.py", "plugin.py"),
    *("algorithms/**/*.py", "core/**/*.py", "resources/**/*", "docs/**/*"),
    *(f"requirements{ending}.txt" for ending in ("", "-optional", "-open3d", "-dask")),
)
NEEDED_TO_PUBLISH = "email", "homepage", "repository", "tracker"


def build(target: Path) -> None:
    """The same files give the same bytes, whatever their dates and permissions."""
    found = {path.relative_to(CHECKOUT) for pattern in CONTENTS for path in CHECKOUT.glob(pattern)}
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as archive:
        for path in sorted(found):
            if (CHECKOUT / path).is_file() and not any(part[0] == "." for part in path.parts):
                entry = zipfile.ZipInfo(f"bareearth/{path.as_posix()}")
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, (CHECKOUT / path).read_bytes(), zipfile.ZIP_DEFLATED)


def main() -> None:
    target = CHECKOUT / "dist" / "bareearth.zip"
    build(target)
    print(f"{target} ({target.stat().st_size / 1e6:.1f} MB)")
    metadata = ConfigParser()
    metadata.read(CHECKOUT / "metadata.txt", encoding="utf-8")
    if unset := [key for key in NEEDED_TO_PUBLISH if not metadata["general"].get(key)]:
        print(f"To publish it, first add to metadata.txt: {', '.join(unset)}.", file=sys.stderr)


if __name__ == "__main__":
    main()
