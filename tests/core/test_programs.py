"""What signers and smoke tests have in common when they run an outside program."""

import pytest

from packager.core.errors import PkgError
from packager.core.programs import require_literal_arguments


@pytest.mark.parametrize("word", ["R&D.jar", "%PATH%", 'a"b', "one\ntwo"])
def test_a_batch_file_gets_no_argument_that_cmd_would_act_on(word):
    with pytest.raises(PkgError, match="batch file"):
        require_literal_arguments("C:\\tools\\Sign.CMD", ["--file", word], "engine.jar", "a hint")
    require_literal_arguments("C:\\tools\\sign.exe", ["--file", word], "engine.jar", "a hint")
    require_literal_arguments("C:\\tools\\sign.bat", ["--file", "C:\\My builds\\engine.jar"], "engine.jar", "a hint")
