import pytest
import xarray as xr

import nconf_jax as nc
from tests import cases


@pytest.fixture(scope="module")
def results():
    learners = {"ε/1": nc.UCB1(), '$x$, "y"': nc.RfOCL()}
    record = ["index", "plausible", "reward_low"]
    return cases.simulate(cases.rich(config_names=list("αβγδε")), learners, 20, 3, trajectories=True, record=record)


def test_results_load_as_they_were_saved(results, tmp_path):
    nc.save(results, tmp_path / "run.nc")
    loaded = nc.load(tmp_path / "run.nc")
    xr.testing.assert_identical(loaded, results)
    assert {name: loaded[name].dtype for name in loaded} == {name: results[name].dtype for name in results}


def test_part_of_a_loaded_file_can_replace_it_but_not_unasked(results, tmp_path):
    nc.save(results, path := tmp_path / "run.nc")
    part = nc.load(path).isel(learner=0, episode=slice(5))
    with pytest.raises(FileExistsError, match="overwrite=True"):
        nc.save(part, path)
    assert nc.load(path).sizes["episode"] == 20
    nc.save(part, path, overwrite=True)
    xr.testing.assert_identical(nc.load(path), part)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(results, share, tmp_path):
    nc.save(results, path := tmp_path / "cut.nc")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cut\.nc is truncated"):
        nc.load(path)


@pytest.mark.parametrize(("attributes", "message"), [({}, "not a results file"), ({"format_version": 2}, "version 2")])
def test_another_format_is_refused(attributes, message, tmp_path):
    xr.Dataset(attrs=attributes).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    with pytest.raises(ValueError, match=message):
        nc.load(tmp_path / "other.nc")


def test_swapped_arguments_are_refused(results):
    with pytest.raises(ValueError, match="results must be the dataset"):
        nc.save("run.nc", results)


def test_a_write_that_fails_part_way_is_an_error_and_keeps_the_old_file(results, tmp_path, fresh_python):
    nc.save(results, path := tmp_path / "run.nc")
    before = path.read_bytes()
    script = """
        import os, resource, sys
        import nconf_jax as nc
        results, size = nc.load(sys.argv[1]), os.path.getsize(sys.argv[1])
        for limit in (100, size // 2, size - 100):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, size))
            try:
                nc.save(results, sys.argv[1], overwrite=True)
            except OSError as error:
                print(error)
    """
    assert fresh_python(script, path).count(f"File too large: '{path}'") == 3
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: before}


def test_a_folder_is_refused_with_the_name_of_its_file(tmp_path):
    with pytest.raises(IsADirectoryError, match=r"is a folder; .*results\.nc"):
        nc.load(tmp_path)
