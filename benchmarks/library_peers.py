"""Peers that are Python libraries, each as a process from LAZ to LAZ. It imports nothing of ours.

library_peers.py copy|pgeof|jakteristics IN OUT RADIUS THREADS
"""

import sys

import laspy
import numpy as np

NAMES = "Linearity", "Planarity", "Sphericity", "Verticality"


def _features(library: str, xyz: np.ndarray, radius: float, threads: int) -> np.ndarray:
    if library == "jakteristics":
        import jakteristics

        names = [name.lower() for name in NAMES]
        return jakteristics.compute_features(xyz, radius, feature_names=names, num_threads=threads)
    import pgeof

    kinds = [getattr(pgeof.EFeatureID, name.replace("Sphericity", "Scattering")) for name in NAMES]
    return pgeof.compute_features_selected(xyz.astype(np.float32), radius, 10_000, kinds)


def main(library: str, source: str, output: str, radius: str, threads: str) -> None:
    las = laspy.read(source)
    if library != "copy":
        table = _features(library, las.xyz - las.header.mins, float(radius), int(threads))
        las.add_extra_dims([laspy.ExtraBytesParams(name, np.float32) for name in NAMES])
        for name, column in zip(NAMES, table.T, strict=True):
            las[name] = column
    las.write(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
