"""The published ONNX Runtime JAR, split into drops and merged again."""

import zipfile

from tests.support import real
from tests.support.cli import pkg
from tests.support.drops import onnxruntime_zipped_drops, split_onnxruntime, write_folder_drops, write_zipped_drops
from tests.support.files import read_zip, write_tree, zip_bytes
from tests.support.java import joined, read_both_ways
from tests.support.junit import junit_files
from tests.support.tools import run


def digests(*files):
    archives = [zipfile.ZipFile(file).infolist() for file in files]
    return {info.filename: (info.CRC, info.file_size) for infos in archives for info in infos if not info.is_dir()}


def test_the_merged_jar_has_the_published_entries_less_the_symbols():
    pkg("merge-jars", onnxruntime_zipped_drops(), "--require", ",".join(real.ONNXRUNTIME_WHEEL_TAGS))
    jar, symbols = "dist/onnxruntime-1.23.2.jar", "dist/onnxruntime-1.23.2-symbols.zip"
    published = digests(real.onnxruntime_jar())
    assert digests(jar) == {path: each for path, each in published.items() if ".dSYM/" not in path}
    assert digests(jar, symbols) == published
    run("unzip", "-tq", jar)
    assert read_both_ways(jar, "dist/testing.jar")[0] > 100_000_000


def test_the_zipped_drops_of_2020_and_the_folders_of_today_give_the_same_files():
    drops = split_onnxruntime("1.4.0", largest=20_000_000)
    write_zipped_drops("zipped", drops)
    write_folder_drops("folders", drops)
    pkg("merge-jars", "zipped/*")
    pkg("merge-jars", "folders/*", "-o", "from-folders")
    for name in ("onnxruntime-1.4.0.jar", "onnxruntime-1.4.0-symbols.zip", "testing.jar"):
        assert digests(f"dist/{name}") == digests(f"from-folders/{name}")
    assert any(path.endswith(".pdb") for path in read_zip("dist/onnxruntime-1.4.0-symbols.zip"))


def test_junit_runs_a_model_from_the_merged_jars():
    write_tree("more", {"testing.jar": zip_bytes(junit_files())})
    pkg("merge-jars", onnxruntime_zipped_drops(), "more")
    jars = ["dist/testing.jar", "dist/onnxruntime-1.23.2.jar"]
    options = ["--class-path", joined(jars), f"--scan-class-path={joined(jars[:1])}", "--fail-if-no-tests"]
    assert "1 tests successful" in run("java", "-jar", real.maven(real.JUNIT_CONSOLE), "execute", *options).stdout
