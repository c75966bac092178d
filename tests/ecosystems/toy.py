"""A complete package format in one file, to show that a row in the table is all that a format needs.

Like an npm package it is a `.tgz`, so only its content tells it from a plain tarball. `toy.json` lists the digest of
every library, and so has to be written after signing.
"""

import json
import re
from dataclasses import dataclass, replace

from packager.core.finding import Finding
from packager.core.options import option
from packager.core.platforms import spelled
from packager.core.regex import Regex
from packager.core.rule_ids import RuleId
from packager.ecosystems.ecosystem import Ecosystem
from packager.ecosystems.shared.prebuilt import sort_builds
from packager.model.entry import Entry, below
from packager.model.format import Format, Place
from packager.model.manifest import Coordinates
from packager.model.output_spec import OutputSpec
from packager.model.plan import Plan
from packager.model.tree import Tree

INDEX = "toy.json"


class ToyFormat(Format):
    name = "toy"
    suffix = ".tgz"
    container = "tar"
    marker = INDEX
    metadata_files = Regex(r"^toy\.json$")
    loads_by_path = True

    def platform_folder(self, path):
        match = re.match(r"native/([^/]+)/", path)
        return match and Place(match[1], spelled(match[1]), is_certain=True)


@dataclass(frozen=True, kw_only=True)
class ToySpec(OutputSpec):
    """A toy package."""

    kind = "toy"

    motto: str = option("A line for the file MOTTO.", "Play")


class Toys(Ecosystem):
    format = ToyFormat()
    options = ToySpec
    command = "build"
    noun = "toy package"

    def lay_out(self, spec, inputs):
        builds, findings = sort_builds(inputs.trees, inputs.layout)
        entries = [entry for platform, build in builds.items() for entry in below(f"native/{platform}", build.shared)]
        known_as = Coordinates("-".join(filter(None, [spec.name, spec.variant])), inputs.version())
        tree = Tree(
            name=f"{known_as.name}-{known_as.version}.tgz",
            container="tar",
            format=self.format,
            entries=(*entries, Entry.made("MOTTO", spec.motto), *inputs.extras),
        )
        return [Plan(tree=tree, kind="toy", platforms=tuple(builds), coordinates=known_as, findings=tuple(findings))]

    def finalise(self, plans):
        return [each.with_entries([*each.tree.entries, Entry.made(INDEX, _index(each.tree))]) for each in plans]

    def version(self, stamp):
        return stamp.nuget

    def sample_output(self, name, layout):
        return {"name": name}

    def check(self, view):
        if view.format is self.format and view.files[INDEX].blob.text != _index(view.tree):
            yield Finding.error(RuleId.BAD_METADATA, INDEX, "does not list the libraries that are there")

    def smoke_test(self, run):
        return self.load_without_runtime(run)

    def purl_type(self, coordinates):
        return "generic"

    def identify(self, files):
        for file in files:
            if match := re.fullmatch(r"(.+?)-(\d.*)\.tgz", file.name):
                yield replace(file, kind="toy", coordinates=Coordinates(*match.groups()))


def _index(tree):
    return json.dumps({entry.path: entry.blob.sha256 for entry in tree.entries if entry.blob.native}, sort_keys=True)


ROW = Toys()
