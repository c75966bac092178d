"""Small CMake and pkg-config files with every construct that is read, as seeds for damage; and a consumer."""

from packager.checks.configs.rule import broken_configs
from packager.linking.package_view import PackageView
from packager.model.entry import Entry
from packager.model.tree import Tree
from packager.transforms.repair.config_files import mend_config_files

CONSUMER_PROJECT = """cmake_minimum_required(VERSION 3.16)
set(CMAKE_C_COMPILER_FORCED ON)
project(consumer C)
find_package(engine CONFIG REQUIRED)
add_executable(main main.c)
target_link_libraries(main engine::engine)
"""
SAMPLES = {
    "lib/cmake/e/eConfig.cmake": """#[=[ A comment ]=]
get_filename_component(PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../" ABSOLUTE)
macro(set_and_check _var _file)
  set(${_var} "${_file}")
endmacro()
set_and_check(E_DATA [[/build/share]])
if(NOT TARGET e AND (A OR B))
  list(APPEND E_DATA x)
else()
  return()
endif()
set(E_LIBRARIES m CACHE STRING "")
list(APPEND E_LIBRARIES dl)
include(more OPTIONAL)
""",
    "lib/cmake/e/eTargets.cmake": r"""# Generated CMake target import file.
get_filename_component(_IMPORT_PREFIX "${CMAKE_CURRENT_LIST_FILE}" PATH)
get_filename_component(_IMPORT_PREFIX "${_IMPORT_PREFIX}" PATH)
add_library(e STATIC IMPORTED)
set_target_properties(e PROPERTIES INTERFACE_LINK_LIBRARIES "\$<LINK_ONLY:C:/a/z.lib>;\$<\$<CONFIG:Debug>:/d;/e>")
""",
    "lib/cmake/e/eTargets-release.cmake": 'set_property(TARGET e PROPERTY IMPORTED_LOCATION "${_IMPORT_PREFIX}/e.a")\n',
    "lib/pkgconfig/e.pc": "prefix=/b\\ c # d\nlibdir=${prefix}/lib\n"
    'Libs: -L"${libdir}" \\\n -le\nCflags: -I${pcfiledir}/x\n',
}


def findings_with(path, content):
    """What `broken-config` says of the samples, when one of them has this content. They are repaired too."""
    files = SAMPLES | {path: content, "lib/e.a": "", "lib/z.lib": "", "lib/libe.a": ""}
    view = PackageView(Tree(name="e", container="folder", entries=tuple(Entry.made(*item) for item in files.items())))
    findings = list(broken_configs(view))
    assert set(mend_config_files(view)) <= {finding.path for finding in findings if finding.mended_by}
    return findings
