"""New classes in a LAZ 1.4 file, with its other layers copied as they are."""

import laspy
import numpy as np
import pytest
from laspy.vlrs.vlrlist import VLRList

from bareearth.core.cloud.extra_dimensions import write_with_dimensions
from bareearth.core.cloud.reading import CloudFile
from bareearth.core.cloud.splicing import can_splice, stubs_of, write_spliced
from support import assert_only_classes_differ, classify, make_las


@pytest.mark.parametrize(
    ("point_format", "count"), [(6, 1), (6, 50_000), (7, 50_001), (8, 120_000), (9, 900), (10, 900)]
)
def test_laszip_reads_the_new_classes_and_all_else_as_it_was(tmp_path, point_format, count):
    rng = np.random.default_rng(count)
    las = make_las(rng.uniform(0, 99, (count, 3)), point_format=point_format)
    las.add_extra_dim(laspy.ExtraBytesParams("Width", "2u2"))
    bytes_of = las.points.array.view(np.uint8).reshape(count, -1)
    bytes_of[:, 12:] = rng.integers(0, 256, bytes_of[:, 12:].shape)  # four channels, any returns
    las.gps_time = np.arange(count)
    las.evlrs = VLRList([laspy.VLR("Someone", 7, "after the points", b"kept")])
    las.write(source := tmp_path / "in.laz", laz_backend=laspy.LazBackend.Laszip)
    before = laspy.read(source, laz_backend=laspy.LazBackend.Laszip)

    file = CloudFile(source)
    assert can_splice(file)
    stubs, bounds = stubs_of(before.points.array), np.array([[1.0, 2, 3], [4, 5, 6]])
    stubs["classification"] = rng.choice([1, 2, 7, 18, 200], count)
    stubs["classification"][50_000:100_000] = 2  # a chunk whose layer is then left out
    write_spliced(
        file,
        [(part, np.empty(0, [])) for part in np.split(stubs, [100_000])],
        bounds,
        tmp_path / "out.laz",
    )

    after = laspy.read(tmp_path / "out.laz", laz_backend=laspy.LazBackend.Laszip)
    before.classification = stubs["classification"]
    assert after.points.array.tobytes() == before.points.array.tobytes()
    np.testing.assert_array_equal([after.header.mins, after.header.maxs], bounds)
    assert [each.record_data for each in laspy.read(tmp_path / "out.laz").evlrs] == [b"kept"]


@pytest.mark.parametrize(("point_format", "count"), [(6, 1), (7, 50_001), (8, 120_000)])
def test_added_dimensions_read_as_if_the_file_were_written_anew(tmp_path, point_format, count):
    rng = np.random.default_rng(count)
    las = make_las(rng.uniform(0, 99, (count, 3)), point_format=point_format)
    bytes_of = las.points.array.view(np.uint8).reshape(count, -1)
    bytes_of[:, 12:] = rng.integers(0, 256, bytes_of[:, 12:].shape)
    las.evlrs = VLRList([laspy.VLR("Someone", 7, "after the points", b"kept")])
    las.write(source := tmp_path / "in.laz", laz_backend=laspy.LazBackend.Laszip)
    file, raw = CloudFile(source), laspy.read(source).points.array
    values = np.zeros(count, [("Height", np.float32), ("Number", np.uint32)])
    values["Height"], values["Number"] = rng.normal(size=count), np.arange(count) // 70_000

    assert can_splice(file, adding=True)
    batches = zip(*(np.split(each, [100_000]) for each in (stubs_of(raw), values)), strict=True)
    bounds = np.array([file.header.mins, file.header.maxs])
    write_spliced(file, batches, bounds, tmp_path / "spliced.laz", values.dtype)
    write_with_dimensions(file, values.dtype, [(raw, values)], tmp_path / "anew.laz")
    anew = laspy.read(tmp_path / "anew.laz")
    for backend in (laspy.LazBackend.Laszip, laspy.LazBackend.LazrsParallel):
        spliced = laspy.read(tmp_path / "spliced.laz", laz_backend=backend)
        assert spliced.points.array.tobytes() == anew.points.array.tobytes()
        np.testing.assert_array_equal(spliced["Height"], values["Height"])
        assert [each.record_data for each in spliced.evlrs] == [b"kept"]
    for name in ("number_of_points_by_return", "mins", "maxs"):
        np.testing.assert_allclose(getattr(spliced.header, name), getattr(anew.header, name))
    assert not can_splice(CloudFile(tmp_path / "spliced.laz"), adding=True)


def test_it_gives_what_writing_anew_gives(farm, tmp_path):
    withheld = np.arange(len(farm.xyz)) % 9 == 0
    las = make_las(farm.xyz, point_format=7, withheld=withheld, classification=5 * withheld)
    las.write(source := tmp_path / "farm.laz")
    spliced, anew = (laspy.read(classify(source, ending=each)) for each in (".laz", ".las"))
    assert spliced.points.array.tobytes() == anew.points.array.tobytes()
    np.testing.assert_allclose(spliced.header.maxs, anew.header.maxs)
    assert_only_classes_differ(source, tmp_path / "farm-classified.laz")
