"""The published ONNX Runtime JAR, split into drops and merged again."""

import zipfile

from tests.support import real
from tests.support.cli import pkg
from tests.support.drops import onnxruntime_zipped_drops, split_onnxruntime, write_folder_drops, write_zipped_drops
from tests.support.files import read_zip, write_tree, zip_bytes
from tests.support.java import compiled_classes, joined, read_both_ways
from tests.support.tools import run

JUNIT_TEST = """
import ai.onnxruntime.*;
import java.util.Map;
import org.junit.jupiter.api.*;

class ModelTest {
    @Test void squares() throws Exception {
        OrtEnvironment environment = OrtEnvironment.getEnvironment();
        byte[] model = ModelTest.class.getResourceAsStream("/square.onnx").readAllBytes();
        OnnxTensor input = OnnxTensor.createTensor(environment, new float[] {2, 3});
        Object output = environment.createSession(model).run(Map.of("x", input)).get(0).getValue();
        Assertions.assertArrayEquals(new float[] {4, 9}, (float[]) output);
        Assertions.assertNotNull(ModelTest.class.getResource("/libcustom_op_library.so"));
    }
}
"""


def square_model():
    """`y = x * x` as ONNX's protobuf, by field number."""

    def field(number, value):
        return bytes([number << 3, value]) if isinstance(value, int) else bytes([number << 3 | 2, len(value)]) + value

    two_floats = field(2, field(1, field(1, 1) + field(2, field(1, field(1, 2)))))
    node = field(1, b"x") * 2 + field(2, b"y") + field(4, b"Mul")
    graph = field(1, node) + field(2, b"square")
    graph += field(11, field(1, b"x") + two_floats) + field(12, field(1, b"y") + two_floats)
    return field(1, 6) + field(7, graph) + field(8, field(2, 11))


def junit_files():
    """The content of a `testing.jar` whose one test runs a model."""
    classes = compiled_classes("ModelTest", JUNIT_TEST, real.maven(real.JUNIT_CONSOLE), real.onnxruntime_jar("1.4.0"))
    return {"ModelTest.class": classes / "ModelTest.class", "square.onnx": square_model()}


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
