import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from grader.util.files import save


def test_two_threads_can_save_one_file_at_once(tmp_path, monkeypatch):
    # Hold each thread after it has written its draft, until the other has written one too.
    both_have_written = Barrier(2, timeout=60)
    monkeypatch.setattr(os, "fsync", lambda descriptor: both_have_written.wait())
    monkeypatch.setattr("grader.util.files.sync_folder", lambda folder: None)
    path, versions = tmp_path / "page.html", [b"short", b"a longer version"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda contents: save(path, contents), versions))
    assert path.read_bytes() in versions
    assert list(tmp_path.iterdir()) == [path]
