import pytest

from nconf_jax import files


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    (path := tmp_path / "result").write_text("old")

    def write():
        with files.writing(path, overwrite=True) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result", "old")]


def test_whoever_finishes_first_keeps_the_name(tmp_path):
    path = tmp_path / "new folder" / "result"

    def write():
        with files.writing(path, overwrite=False) as scratch:
            scratch.write_text("second")
            path.write_text("first")

    with pytest.raises(FileExistsError):
        write()
    assert path.read_text() == "first"
