import os
import stat
import tempfile
from pathlib import Path

import pytest
from support import CLAIMS, PAGES

import claimlab
from claimlab.storage import atomic, link_folder


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


def modes(folder):
    """Of files and of folders. Locks hold nothing."""
    paths = [path for path in (folder, *folder.rglob("*")) if not path.name.endswith(".lock")]
    return [{stat.S_IMODE(path.stat().st_mode) for path in paths if kind(path)} for kind in (Path.is_file, Path.is_dir)]


def test_the_umask_decides_a_runs_modes_whichever_run_filled_the_cache(umask, tmp_path):
    settings = {"data": {"train": CLAIMS}, "encoder": {"model": None}, "linear": {"embedding": None}}
    settings |= {"evidence": {"archive": PAGES}, "fusion": {"method": "none"}, "cache": tmp_path / "cache"}
    masks = (0o022, 0o077, 0o002)
    for mask in masks:
        umask(mask)
        claimlab.train(tmp_path / str(mask), **settings)
    for mask in masks:
        assert list((tmp_path / str(mask)).glob("model/index/*")) and list(tmp_path.rglob("*.safetensors"))
        assert modes(tmp_path / str(mask)) == [{0o666 & ~mask}, {0o777 & ~mask}]


def test_what_a_library_wrote_through_temporary_files_is_readable(umask, tmp_path):
    with atomic(tmp_path / "model") as scratch:
        scratch.mkdir()
        os.close(tempfile.mkstemp(dir=tempfile.mkdtemp(dir=scratch))[0])
    assert modes(tmp_path / "model") == [{0o644}, {0o755}]


def test_a_copy_shares_files_of_the_right_mode_and_opens_no_private_one(umask, tmp_path):
    (source := tmp_path / "source").mkdir(0o700)
    for name, mode in (("private", 0o600), ("open", 0o644)):
        (source / name).touch(mode)
        (source / name).write_text(name)
    link_folder(source, copy := tmp_path / "copy")
    assert (modes(source), modes(copy)) == ([{0o600, 0o644}, {0o700}], [{0o644}, {0o755}])
    assert (copy / "open").samefile(source / "open") and (copy / "private").read_text() == "private"
