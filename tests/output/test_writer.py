import gzip
import os
import random
from pathlib import Path

import pytest

from sitemapbot.output.reading import urls_on_disk
from sitemapbot.output.writer import SitemapWriter
from sitemapbot.output.xml import MAX_BYTES
from tests.support.sitemaps import read_sitemap


def write(output, pages, urls_per_file=50_000, compress=False, max_bytes=MAX_BYTES):
    writer = SitemapWriter(output, f"https://example.com/maps/{output.name}", urls_per_file, compress, max_bytes)
    files = writer.stage(pages)
    writer.install()
    writer.discard()
    return files


def pages(count):
    return [(f"https://example.com/{number:06}", None) for number in range(count)]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("seed", range(15))
def test_whatever_is_written_reads_back_within_the_limits(tmp_path, seed):
    chance = random.Random(seed)
    output = tmp_path / chance.choice(["sitemap.xml", "a map.xml", "map.xml.gz", "map"])
    for _ in range(3):
        paths = {"".join(chance.choices("ab/&'=?;+", k=chance.randrange(60))) for _ in range(chance.randint(1, 60))}
        wanted = [(f"https://example.com/{path}", chance.choice([None, "2024-02-29"])) for path in sorted(paths)]
        per_file, max_bytes = chance.choice([1, 7, 100]), chance.choice([700, 2000, MAX_BYTES])
        files = write(output, wanted, per_file, chance.random() < 0.3, max_bytes)
        assert list(read_sitemap(output).items()) == wanted
        assert set(urls_on_disk(output)) == {loc for loc, _ in wanted}
        assert names(tmp_path) == sorted(file.name for file in files)
        for part in files[1:] or files:
            data = gzip.decompress(part.read_bytes()) if part.suffix == ".gz" else part.read_bytes()
            assert len(data) <= max_bytes
            assert 1 <= data.count(b"<url>") <= per_file


def test_splits_at_the_protocols_limits(tmp_path):
    output = tmp_path / "sitemap.xml"
    assert len(write(output, pages(50_000))) == 1
    assert len(write(output, pages(50_001))) == 3
    _, first, _ = write(output, ((loc + "&" * 2000, None) for loc, _ in pages(6000)))
    assert MAX_BYTES - 11_000 < first.stat().st_size <= MAX_BYTES


def test_only_our_own_parts_are_replaced_or_removed(tmp_path):
    theirs = {name: f"<urlset>{name}</urlset>" for name in ("sitemap-1.xml", "sitemap-9.xml", "sitemap-news.xml")}
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    write(tmp_path / "other.xml", pages(2), 1)
    write(tmp_path / "sitemap.xml", pages(3), 1)
    assert "https://example.com/maps/sitemap-4.xml" in (tmp_path / "sitemap.xml").read_text()
    write(tmp_path / "sitemap.xml", pages(3))
    assert names(tmp_path) == sorted([*theirs, "sitemap.xml", "other.xml", "other-1.xml", "other-2.xml"])
    assert {name: (tmp_path / name).read_text() for name in theirs} == theirs


@pytest.mark.parametrize(("before", "after"), [(5, 2), (2, 5), (1, 3), (3, 1)])
def test_between_any_two_steps_a_reader_finds_every_part(tmp_path, monkeypatch, before, after):
    output, seen = tmp_path / "sitemap.xml", []
    write(output, pages(before), 1)
    for step, method in (("replace", Path.replace), ("unlink", Path.unlink)):

        def then_read(*arguments, real=method, **keywords):
            real(*arguments, **keywords)
            seen.append(len(read_sitemap(output)))

        monkeypatch.setattr(Path, step, then_read)
    write(output, pages(after), 1)
    assert set(seen) <= {before, after}
    assert seen[-1] == after


def test_a_web_server_can_read_it_and_gzip_is_repeatable(tmp_path):
    umask = os.umask(0o077)
    try:
        files = write(tmp_path / "sitemap.xml", pages(2), compress=True)
    finally:
        os.umask(umask)
    assert [(file.name, file.stat().st_mode & 0o777) for file in files] == [
        ("sitemap.xml", 0o644),
        ("sitemap-1.xml.gz", 0o644),
    ]
    assert files[1].read_bytes()[3:8] == bytes(5)  # no name, no time


def test_what_a_killed_run_staged_is_cleared_by_the_next(tmp_path):
    SitemapWriter(tmp_path / "sitemap.xml", "https://example.com/sitemap.xml", 1, False).stage(pages(3))
    assert len(names(tmp_path)) == 4
    write(tmp_path / "sitemap.xml", pages(1))
    assert names(tmp_path) == ["sitemap.xml"]
