"""The forms that save memory or time for each file give the same answers as the plain ones."""

import hashlib
import re

from hypothesis import given
from hypothesis import strategies as st

from packager.containers.members import Member, Members
from packager.core.repeats import likely_repeats
from packager.ecosystems.table import known_formats
from packager.model.blob import Blob
from packager.model.blob_facts import Facts
from packager.model.build_config import BUILD_CONFIG
from packager.model.entry import Entry, below, distinct
from packager.model.files import Files
from packager.model.known_formats import KnownFormats
from packager.model.storage import Extent
from packager.model.xcframework import INFO_PLIST

PATHS = st.lists(st.sampled_from(["a", "a-b", "a.b", "b", "é"]), min_size=1, max_size=3).map("/".join)
ENTRIES = st.lists(st.builds(Entry, PATHS, st.sampled_from([b"1", b"2"]).map(Blob.of), st.booleans()), max_size=6)
TREES = st.lists(st.builds(below, st.sampled_from(["", "a", "a-b"]), ENTRIES), max_size=3).map(
    lambda parts: [entry for part in parts for entry in part]
)
IN_AN_ARCHIVE = Extent("scratch/x", 2**40, 7, deflated=True)
MEMBERS = [
    Member("a/b.h", "in/a/b.h", 3, Extent("in/a/b.h", 0, 3), modified=-1.5, executable=True),
    Member("a/b.h", "in\\a\\b.h", 0, Extent("in\\a\\b.h", 0, 0), modified=0.0),
    Member("a/b.h", "x.zip!/a/b.h", 2**35, IN_AN_ARCHIVE, crc=0),
    Member("a/b.h", "x.zip!/a/b.h (copy 2)", 1, Extent("x.zip", 0, 1), crc=2**32 - 1),
    Member("other-name.zip", "\udcff/x.zip", 1, Extent("\udcff/x.zip", 0, 1), modified=1.7e9),
]
METADATA_PARTS = (
    "/ / / . x x.h a.class META-INF MANIFEST.MF A.SF services maven pom.xml x.pom x.dist-info RECORD package.json "
    "build x.props _rels .rels [Content_Types].xml x.nuspec prefab prefab.json x.xcframework Info.plist x.cmake"
)


@given(TREES)
def test_files_are_like_a_dict_of_the_first_entry_at_each_path(entries):
    files, plain = Files(entries), {}
    for entry in entries:
        plain.setdefault(entry.path, entry)
    assert list(files.items()) == list(plain.items())
    assert files.by_path == [plain[path] for path in sorted(plain)]
    assert len(files.shadowed) == len(entries) - len(plain)
    for path in ["", "a", "a/a", "a-b", "b", "z", *plain]:
        assert files.get(path) is plain.get(path)
        assert files.has_folder(path) == any(each.startswith(f"{path}/") for each in plain)


@given(TREES)
def test_distinct_keeps_the_first_of_each_path_and_content_and_its_execute_bit(entries):
    executable = {}
    for entry in entries:
        key = entry.path, entry.blob.content
        executable[key] = executable.get(key) or entry.executable
    assert [((each.path, each.blob.content), each.executable) for each in distinct(entries)] == list(executable.items())


@given(st.lists(st.integers(0, 300)))
def test_no_repeat_is_missed(keys):
    assert likely_repeats(keys, len(keys)) >= {key for key in keys if keys.count(key) > 1}


def test_few_other_keys_are_candidates():
    assert len(likely_repeats(map(str, range(20_000)), 20_000)) < 400


def test_a_moved_entry_equals_one_that_was_made_there():
    [moved] = below("a", below("b", [Entry.made("c", "text")]))
    assert {moved} == {Entry.made("a/b/c", "text")}


def test_members_come_back_as_they_were_added():
    assert list(Members(MEMBERS)) == MEMBERS


def test_a_blob_keeps_its_bytes_under_another_origin():
    sha256 = hashlib.sha256(b"")
    for member in MEMBERS:
        stored = member.extent
        extent = Extent(stored.file, stored.offset, stored.length, stored.deflated, crc=9)
        blob = Blob.scanned(member.origin, member.path, extent, member.size, 9, sha256.digest(), Facts(script=True))
        for each, origin in ((blob, member.origin), (blob.with_origin("elsewhere"), "elsewhere")):
            found = each.origin, each.extent, each.size, each.crc, each.sha256, each.facts.script
            assert found == (origin, extent, member.size, 9, sha256.hexdigest(), True)


@given(st.lists(st.sampled_from(METADATA_PARTS.split()), max_size=7).map("".join))
def test_metadata_is_found_wherever_a_pattern_matches(path):
    formats = known_formats().packages
    patterns = [*(each.metadata_files for each in formats), BUILD_CONFIG, INFO_PLIST]
    expected = any(re.search(each.pattern, path, re.IGNORECASE) for each in patterns)
    assert KnownFormats(formats).is_metadata(path) == expected
