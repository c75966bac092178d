"""A JUnit test that runs a model with ONNX Runtime."""

from tests.support import real
from tests.support.java import compiled_classes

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
