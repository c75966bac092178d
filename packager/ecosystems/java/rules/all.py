"""Run the rules for JARs and POMs."""

from collections.abc import Iterator

from packager.core.finding import Finding
from packager.ecosystems.java.format import JAR
from packager.ecosystems.java.rules.layout import missing_from_jar, unread_paths
from packager.ecosystems.java.rules.metadata import bad_manifest, misnamed_files
from packager.linking.package_view import PackageView


def check(view: PackageView) -> Iterator[Finding]:
    if view.format is JAR:
        from packager.ecosystems.java.rules.jni import missing_jni_functions
        from packager.ecosystems.java.rules.module_name import invalid_module_name
        from packager.ecosystems.java.rules.signature import broken_signature

        yield from broken_signature(view)
        yield from bad_manifest(view)
        yield from invalid_module_name(view)
        yield from missing_jni_functions(view)
    yield from misnamed_files(view)  # A POM may also be a loose file.
    if view.loader and view.is_loaded:
        yield from unread_paths(view, view.loader)
        yield from missing_from_jar(view, view.loader)
