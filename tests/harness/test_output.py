import os

import pytest

from harness import HarnessError
from harness.support.output import check_output, replacing
from tests.harness.kit import put

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    path = put(tmp_path / "a.trace", "old")

    def write_half():
        with replacing(path) as stream:
            stream.write("new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_a_link_and_a_mode_are_kept(tmp_path):
    target = put(tmp_path / "target", "old")
    target.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(target)
    with replacing(link) as stream:
        stream.write("new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


@posix_only
def test_an_input_under_another_name_is_still_an_input(tmp_path):
    movie = put(tmp_path / "movie.fm2", "")
    (tmp_path / "alias").symlink_to(movie)
    with pytest.raises(HarnessError, match="also an input"):
        check_output(tmp_path / "alias", ".trace", [None, movie])


def test_only_a_file_of_the_same_kind_is_replaced(tmp_path):
    check_output(put(tmp_path / "old.FM2", ""), ".fm2", [])
    with pytest.raises(HarnessError, match=r"will not replace a \.NES file with a \.fm2"):
        check_output(put(tmp_path / "game.NES", ""), ".fm2", [])


def test_checking_leaves_nothing_behind(tmp_path):
    check_output(tmp_path / "new.trace", ".trace", [])
    assert not list(tmp_path.iterdir())
