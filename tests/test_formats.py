"""PLY, PCD and text clouds, and the real files of other projects."""

import subprocess

import laspy
import numpy as np
import open3d
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

import scenes
from bareearth.core.errors import BareEarthError
from running import cloud_layer, run
from support import ORIGIN, SHARED, assert_only_classes_differ, converted, write_las

pytestmark = pytest.mark.usefixtures("qgis")
XYZ = np.round(scenes.farm(12, 9).xyz + ORIGIN, 3)
RGB = np.random.default_rng(0).integers(0, 256, XYZ.shape)


def assert_has_points(las, colour=RGB):
    np.testing.assert_allclose(las.xyz, XYZ, atol=1e-6, rtol=0)
    if colour is not None:
        np.testing.assert_array_equal(np.column_stack([las.red, las.green, las.blue]), colour)


@pytest.mark.parametrize(("ending", "is_text"), [(".ply", False), (".PLY", True)])
def test_ply_from_open3d(tmp_path, ending, is_text):
    local = XYZ - ORIGIN * is_text  # as text, Open3D writes six digits
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(local))
    cloud.colors = open3d.utility.Vector3dVector(RGB / 255)
    open3d.io.write_point_cloud(str(tmp_path / "in.ply"), cloud, write_ascii=is_text)
    las = converted((tmp_path / "in.ply").rename(tmp_path / f"cloud{ending}"))
    np.testing.assert_allclose(las.xyz, local, atol=1e-6, rtol=0)
    np.testing.assert_array_equal(las.green, RGB[:, 1])


def test_big_endian_ply_keeps_every_property(tmp_path):
    records = np.zeros(len(XYZ), [(name, ">f8") for name in "xyz"] + [("a", ">f4"), ("b", ">f4")])
    records["x"], records["y"], records["z"], records["a"], records["b"] = *XYZ.T, 6, RGB[:, 0] / 8
    header = ["ply", "format binary_big_endian 1.0", f"element vertex {len(XYZ)}"]
    header += [f"property double {axis}" for axis in "xyz"]
    header += [
        "property float scalar_Classification",
        "property float scalar_Intensity",
        "end_header\n",
    ]
    (tmp_path / "in.ply").write_bytes("\r\n".join(header).encode() + records.tobytes())
    las = converted(tmp_path / "in.ply")
    assert_has_points(las, None)
    assert set(las.classification) == {6}
    np.testing.assert_array_equal(las["RawIntensity"], RGB[:, 0] / 8)


@pytest.mark.parametrize("options", [{}, {"write_ascii": True}, {"compressed": True}])
def test_pcd_from_open3d(tmp_path, options):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(XYZ - ORIGIN))
    cloud.colors = open3d.utility.Vector3dVector(RGB // 64 / 255)
    open3d.io.write_point_cloud(str(tmp_path / "in.pcd"), cloud, **options)
    las = converted(tmp_path / "in.pcd")
    np.testing.assert_allclose(las.xyz, XYZ - ORIGIN, atol=1e-4, rtol=0)
    np.testing.assert_array_equal(np.column_stack([las.red, las.green, las.blue]), RGB // 64)


@given(
    st.sampled_from([",", ", ", ";", "\t", " ", "   "]),
    st.sampled_from(["", "X Y Z R G B", "//X Y Z Red Green Blue", "EASTING northing Elev r g b"]),
    st.sampled_from(["", "Flight 7, 3 May 2026\n\n", "# exported\n", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.lists(st.booleans(), min_size=3, max_size=3),
)
def test_every_usual_way_of_saving_text_reads_alike(
    tmp_path_factory, separator, header, title, end, flags
):
    has_commas, is_quoted, has_gaps = flags
    rows = [
        [f"{v:.3f}".replace(".", ".,"[has_commas]) for v in p] + [*map(str, c)]
        for p, c in zip(XYZ, RGB, strict=True)
    ]
    if has_gaps:
        rows[5:5] = [["NaN"] * 3 + ["0"] * 3, [""] * 6]
    quote = '"' * (is_quoted or (has_commas and "," in separator))
    lines = [separator.join(header.split())] * bool(header)
    lines += [separator.join(quote + cell + quote for cell in row) for row in rows]
    path = tmp_path_factory.mktemp("text") / "cloud.CSV"
    path.write_bytes((title + end.join(lines)).encode())
    assert_has_points(converted(path))


def test_text_columns_go_by_their_names_or_their_usual_places(tmp_path):
    def read(name, table, header=""):
        np.savetxt(tmp_path / name, table, "%.3f", header=header, comments="")
        return converted(tmp_path / name)

    numbers = np.arange(len(XYZ))
    assert_has_points(read("a.txt", np.column_stack([XYZ[:, ::-1], RGB]), "Z N E red green blue"))
    assert_has_points(read("b.txt", np.column_stack([numbers + 1, XYZ])), None)
    scan = read("c.pts", np.column_stack([XYZ, numbers - 2000, RGB]), str(len(XYZ)))
    assert_has_points(scan)
    np.testing.assert_array_equal(scan["Rawintensity"], numbers - 2000)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xyz", b"1 2 3\n4 5 6\n7 8 9\n1 2", "line 4 has nothing in column 3"),
        ("a.csv", b"x,y,z\n1,2,3\n4,5,6\n4,five,6\n7,8,9", 'line 4 has "five" in column 2'),
        ("a.csv", b"1,2,3\n#DIV/0!,5,6\n7,8,9", 'line 2 has "#DIV/0!"'),
        ("a.xyz", b"nan nan nan\n", "three numbers"),
        ("a.txt", "1 2 3".encode("utf-16"), "UTF-8"),
        ("a.pts", b"5\n1 2 3\n4 5 6\n", "2 of its 5 points"),
        (
            "a.ply",
            b"ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nend_header\n1\n2",
            "no fields x, y",
        ),
        (
            "a.pcd",
            b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 9\nDATA binary\n" + bytes(24),
            "2 of its 9",
        ),
        ("a.e57", b"ASTM-E57", "pdal translate"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BareEarthError, match=cause) as caught:
        converted(tmp_path / name)
    assert name in str(caught.value)


def test_text_with_a_given_system_gives_what_las_does(tmp_path):
    xyz = np.round(scenes.farm(80, 70).xyz, 3)
    np.savetxt(tmp_path / "in.xyz", np.column_stack([xyz + ORIGIN, xyz[:, 2]]), "%.3f")
    made = [
        run("classifyground", INPUT=source, CRS="EPSG:32632", OUTPUT=tmp_path / f"{number}.laz")
        for number, source in enumerate((tmp_path / "in.xyz", write_las(tmp_path / "in.las", xyz)))
    ]
    text, las = (laspy.read(each["OUTPUT"]) for each in made)
    assert (np.array(text.classification) == np.array(las.classification)).mean() > 0.9995
    layer = cloud_layer(made[0]["OUTPUT"])
    assert (layer.isValid(), layer.crs().authid()) == (True, "EPSG:32632")


REAL = sorted(p for p in (SHARED / "formats").rglob("*.*") if p.name != "files.csv")
UNUSABLE = {
    "pdal_no-points.las": "has no points",
    "laspy_simple1_3.las": "holds waveforms",
    "laspy_simple1_4.las": "true coordinate system",
    "wrench.vpc": "pdal:merge",
}


def values_in(path):
    """The coordinates of a file that is not LAS, by PDAL's or numpy's reader."""
    if path.suffix in (".xyz", ".pts", ".txt") or "space" in path.name:
        lines = [line.replace(",", " ").split() for line in path.read_text().splitlines()]
        return np.array(
            [words[:3] for words in lines if len(words) > 2 and words[0][0].isdigit()], float
        )

    options = (
        "--writers.text.order=X,Y,Z",
        "--writers.text.keep_unspecified=false",
        "--writers.text.precision=6",
    )
    text = subprocess.check_output(
        ["pdal", "translate", path, "STDOUT", "-w", "writers.text", *options], text=True
    )
    return np.loadtxt(text.splitlines()[1:], delimiter=",", ndmin=2)


@pytest.mark.parametrize("source", REAL, ids=lambda path: path.name)
def test_real_files_come_through_or_are_refused_with_the_reason(tmp_path, source):
    output, is_las = tmp_path / "out.laz", source.suffix in (".las", ".laz")
    if not is_las and source.name not in UNUSABLE:
        np.testing.assert_allclose(converted(source).xyz, values_in(source), atol=1e-4, rtol=0)
    try:
        run("classifyground", INPUT=source, RECLASSIFY=True, OUTPUT=output)
    except QgsProcessingException as error:
        refusal = str(error)
    else:
        refusal = ""
    if refusal or source.name in UNUSABLE:
        assert UNUSABLE.get(source.name, "a surface needs more") in refusal
        return
    if is_las:
        assert_only_classes_differ(
            source, output, laspy.LazBackend.Laszip if "1.2r0" in source.name else None
        )
    ours, theirs = (
        subprocess.run(["pdal", "info", "--summary", each], capture_output=True)
        for each in (output, source)
    )
    assert not ours.returncode or theirs.returncode
    assert cloud_layer(output).isValid() or not cloud_layer(source).isValid()
