"""`pkg npm` on the user's own package.json and JavaScript."""

import json
from pathlib import Path

import pytest

from tests.ecosystems.npm.samples import addon, addon_drops, files_of, installed_here, manifest, npm, project, value_of
from tests.support.cli import pkg
from tests.support.compiled import library
from tests.support.ecosystems import HERE, drop, make
from tests.support.files import write_tree
from tests.support.tools import run

GENERATED = {"native-loader.cjs", "native-loader.d.cts"}
LOADS = {
    "a-literal-path": ("core.node", "require('./core.node')"),
    "without-the-suffix": ("core.node", "require('./core')"),
    "node-gyps-folder": ("build/Release/core.node", "require('./build/Release/core.node')"),
    "a-joined-path": ("lib/core.node", "require(require('path').join(__dirname, 'lib', 'core.node'))"),
    "a-template": ("bin/linux/x64/core.node", "require(`./bin/${process.platform}/${process.arch}/core.node`)"),
    "an-appended-path": ("out/core.node", "require(__dirname + '/out/core.node')"),
    "a-template-with-the-folder": ("out/core.node", "require(`${__dirname}/out/core.node`)"),
    "the-loader": ("core.node", "require('./native-loader.cjs').loadAddon()"),
}


@pytest.mark.parametrize("is_inside", [False, True], ids=["in-a-drop", "in-the-project"])
@pytest.mark.parametrize(("path", "load"), LOADS.values(), ids=LOADS)
def test_the_users_script_finds_its_addon_unchanged(path, load, is_inside):
    script = f"exports.twice = 2 * {load}.value;"
    inputs = [project({"index.js": script, path: addon(value=42)})] if is_inside else [project({"index.js": script})]
    result = make("npm", *inputs, *([] if is_inside else addon_drops()))
    packages = {manifest(each["path"])["name"]: each["path"] for each in result.json["artifacts"]}
    installed_here(packages)

    assert result.rules("warning") <= {"hardening"}
    assert files_of(packages["engine"])["index.js"] == script.encode()
    assert not any(content.startswith(b"\x7fELF") for content in files_of(packages["engine"]).values())
    assert value_of("require('engine').twice") == "84"


def test_an_es_module_finds_its_addon():
    script = """
        import { createRequire } from 'module';
        export const { value } = createRequire(import.meta.url)('./core.node');
    """
    installed_here(npm(project({"index.js": script}, type="module", exports="./index.js"), *addon_drops()))

    assert run("node", "-e", "import('engine').then(e => console.log(`${e.value}`))", cwd="consumer").stdout == "42\n"
    assert "loaded 1 addon" in pkg("test").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_package_json_alone_describes_the_package(encoding):
    members = {"name": "engine", "author": "Ünal", "main": "index.js", "engines": {"node": ">=18"}, "keywords": ["a"]}
    write_tree(
        ".", {"package.json": json.dumps(members, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)}
    )
    packages = npm("package.json", *addon_drops())
    installed_here(packages)

    assert members.items() <= manifest(packages["engine"]).items()
    assert value_of("require('engine').value") == "42"


@pytest.mark.parametrize(
    ("members", "ignores"),
    [
        ({}, {}),
        ({"files": ["lib", "*.d.ts", "!lib/*.map"]}, {".gitignore": "lib"}),
        ({"files": ["./lib/**/*.{js,map}", "docs/"]}, {}),
        ({}, {".gitignore": "lib\r\n", ".npmignore": "# Not for users.\r\ntest/\r\n*.map\r\n\r\n!b.js.map\r\n"}),
        ({}, {".gitignore": "/docs\n.env", "lib/.npmignore": "deep"}),
    ],
)
def test_a_folder_gives_the_files_that_npm_pack_takes(members, ignores):
    paths = ["lib/a.js", "lib/a.js.map", "lib/deep/b.js.map", "index.d.ts", "test/a.js", "docs/a.txt", "lib/docs/b.txt"]
    paths += ["README.md", "LICENSE", ".env", "package-lock.json", "node_modules/other/index.js"]
    files = {**dict.fromkeys(paths, "{}"), "index.js": "require('./native-loader.cjs')", ".npmrc": "", **ignores}
    folder = project(files, main="index.js", **members)
    [packed] = json.loads(run("npm", "pack", "--dry-run", "--json", "--offline", cwd=folder).stdout)

    assert set(files_of(npm(folder, drop())["engine"])) - GENERATED == {each["path"] for each in packed["files"]}


def test_drops_may_be_inside_the_project():
    project({"index.js": "module.exports = require('./core.node')"}, folder=".")
    addon_drops("win-x64")
    for _ in range(2):
        packages = npm(".", "drops/*")

    assert set(files_of(packages["engine"])) == {
        *GENERATED,
        "README.md",
        "core.node/index.js",
        "index.js",
        "package.json",
    }


def test_install_scripts_are_removed_with_a_warning_unless_they_are_wanted():
    scripts = {"install": "node-gyp rebuild", "test": "mocha"}
    folder = project({"index.js": "require('./core.node')", "core.node": addon(), "binding.gyp": "{}"}, scripts=scripts)

    assert "bad-metadata" in make("npm", folder).rules("warning")
    assert manifest("dist/engine-1.2.3.tgz")["scripts"] == {"test": "mocha"}
    assert "binding.gyp" not in files_of("dist/engine-1.2.3.tgz")
    assert manifest(npm(folder, "--keep-install-scripts")["engine"])["scripts"] == scripts


def test_a_program_that_a_script_runs_stays_where_the_script_looks():
    files = {"index.js": "require('./core.node'); exports.tool = __dirname + '/tool'", "core.node": addon()}
    installed_here(npm(project(files | {"tool": Path("/bin/true")})))

    assert Path(value_of("require('engine').tool")).read_bytes() == Path("/bin/true").read_bytes()


def test_tarballs_of_one_project_from_each_platforms_job_are_merged():
    script = "module.exports = require(`./prebuilds/${process.platform}-${process.arch}/core.node`)"
    for platform, folder in ((HERE, "linux-x64"), ("win-x64", "win32-x64")):
        files = {"index.js": script, f"prebuilds/{folder}/core.node": addon(platform)}
        run("npm", "pack", "--offline", cwd=project(files, f"jobs/{platform}", os=[folder.partition("-")[0]]))
    pkg("npm", "jobs/*/*.tgz")

    installed_here({manifest(path)["name"]: path for path in Path("dist").glob("*-0.1.0.tgz")})
    assert value_of("require('engine').value") == "7"
    assert Path("dist/engine-win32-x64-0.1.0.tgz").exists()


@pytest.mark.parametrize(
    ("files", "members", "words"),
    [
        ({"package.json": '{"name": "engine",}'}, {}, "is not valid JSON"),
        ({"src.js": "require('./core.node')"}, {"main": "lib/index.js"}, "which the package lacks"),
        ({"index.js": "require('./core.node')"}, {"os": ["darwin"]}, "rules out linux-x64"),
        ({"index.js": "process.dlopen(module, __dirname + '/core.node')"}, {}, "calls process.dlopen"),
    ],
)
def test_a_project_that_would_not_load_is_refused(files, members, words):
    assert words in make("npm", project(files, **members), *addon_drops(), status=1).stdout
    assert not Path("dist").exists()


def test_a_script_that_names_no_path_to_the_addon_gets_a_warning_and_pkg_test_decides():
    folder = project({"index.js": "require(['.', 'elsewhere', 'co' + 're.node'].join('/'))"})

    assert "missing-library" in make("npm", folder, *addon_drops()).rules("warning")
    assert "Cannot find module" in pkg("test", "--json", status=1).stdout


@pytest.mark.parametrize(
    ("members", "request_"),
    [
        ({"imports": {"#addon": "./out/core.node"}}, "'#addon'"),
        ({"exports": {".": "./index.js", "./out/core.node": "./out/core.node"}}, "'engine/out/core.node'"),
        ({}, "path.join(import.meta.dirname, 'out', 'core.node')"),
    ],
)
def test_an_es_module_may_name_its_addon_in_other_ways(members, request_):
    script = f"""
        import path from 'path';
        import {{ createRequire }} from 'module';
        export const {{ value }} = createRequire(import.meta.url)({request_});
    """
    installed_here(npm(project({"index.js": script}, type="module", **members), *addon_drops()))

    assert run("node", "-e", "import('engine').then(e => console.log(`${e.value}`))", cwd="consumer").stdout == "42\n"


@pytest.mark.parametrize("copy", ["build/Release/obj.target/core.node", "stage/core.node"])
def test_a_drop_may_have_a_second_copy_of_its_addon(copy):
    own = write_tree("drop", {"build/Release/core.node": addon(), copy: addon()})
    installed_here(npm(project({"index.js": "module.exports = require('./build/Release/core.node')"}), own))

    assert value_of("require('engine').value") == "7"


def test_what_node_gyp_linked_before_it_was_stripped_is_left_out():
    own = write_tree("build", {"Release/core.node": addon(), "Release/obj.target/core.node": addon(value=8)})
    installed_here(npm(own, "--name", "engine"))

    assert value_of("require('engine').value") == "7"


def test_one_platform_may_have_two_addons_of_one_name_and_another_only_one():
    script = "exports.cpu = require('./cpu/core.node'); exports.gpu = () => require('./gpu/core.node')"
    here = write_tree("here", {"cpu/core.node": addon(value=1), "gpu/core.node": addon(value=2)})
    other = write_tree("other", {"cpu/core.node": addon("win-x64")})
    installed_here(npm(project({"index.js": script}), here, other))

    assert value_of("[require('engine').cpu.value, require('engine').gpu().value]") == "1,2"


def test_one_platforms_addon_may_be_in_the_project_and_anothers_in_a_drop():
    files = {"index.js": "module.exports = require('./out/core.node')", "out/core.node": addon("win-x64")}
    installed_here(npm(project(files), *addon_drops()))

    assert value_of("require('engine').value") == "42"


def test_a_local_build_in_the_project_does_not_silently_take_the_place_of_a_drop():
    folder = project({"index.js": "module.exports = require('./out/core.node')", "out/core.node": addon()})

    assert make("npm", folder, *addon_drops(), status=1).rules("error") == {"conflict"}
    installed_here(npm(folder, "drops/*", "--exclude", "out"))
    assert value_of("require('engine').value") == "42"


def test_an_ignored_addon_is_taken_beside_a_library_that_is_not_ignored():
    engine = library("engine", HERE, value=42)
    files = {"index.js": "module.exports = require('./out/core.node')", ".gitignore": "*.node"}
    installed_here(npm(project(files | {"out/core.node": addon(engine=engine), "out/libengine.so": engine})))

    assert value_of("require('engine').value") == "42"
