"""What the user's package.json depends on has to reach those who install the root package."""

import json

import pytest

from tests.ecosystems.npm.samples import addon, files_of, installed_here, npm, project, value_of
from tests.support.ecosystems import make
from tests.support.tools import run

FILES = {"index.js": "exports.sum = require('./core.node').value + require('common')"}


def common(folder):
    return {
        f"{folder}/package.json": json.dumps({"name": "common", "version": "1.0.0"}),
        f"{folder}/index.js": "module.exports = 3",
    }


def engine(version, more=(), **members):
    return project(FILES | {"core.node": addon(), **dict(more)}, dependencies={"common": version}, **members)


@pytest.mark.parametrize("version", ["workspace:*", "catalog:", "link:../common", "file:../common", "../common"])
def test_a_dependency_that_only_the_checkout_has_is_refused(version):
    assert f"depends on common@{version}" in make("npm", engine(version), status=1).stdout


def test_a_dependency_may_be_a_folder_in_the_package():
    installed_here(npm(engine("file:./vendor/common", common("vendor/common"))))

    assert value_of("require('engine').sum") == "10"


@pytest.mark.parametrize("members", [{"bundleDependencies": ["common"]}, {"bundledDependencies": True}])
def test_a_bundled_dependency_comes_from_a_tarball_and_not_from_a_folder(members):
    folder = engine("1.0.0", common("node_modules/common"), **members)

    assert "bundles common" in make("npm", folder, status=1).stdout
    run("npm", "pack", "--offline", cwd=folder)
    installed_here(npm(folder / "engine-0.1.0.tgz"))
    assert value_of("require('engine').sum") == "10"


def test_a_shrinkwrap_is_left_out_since_it_lists_no_platform_package():
    folder = project({"index.js": "module.exports = require('./core.node')", "core.node": addon()})
    run("npm", "shrinkwrap", "--offline", cwd=folder)

    assert "bad-metadata" in make("npm", folder).rules("warning")
    assert "npm-shrinkwrap.json" not in files_of("dist/engine-1.2.3.tgz")
