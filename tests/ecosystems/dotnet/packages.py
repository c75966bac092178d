"""Make NuGet packages, and read their nuspecs."""

from xml.etree import ElementTree

from tests.support.dotnet import managed_build
from tests.support.ecosystems import made, make
from tests.support.files import read_zip

ON_MANAGED = ("--dependency", "Engine.Managed=[{version}]")


def nuget(*arguments, **options):
    """The last package, which is the only one or the meta-package."""
    return max(made(make("nuget", *arguments, **options)), key=lambda path: -len(path.name))


def managed_package(*arguments):
    return nuget(managed_build(), "--name", "Engine.Managed", *arguments)


def metadata(package):
    text = next(content for path, content in read_zip(package).items() if path.endswith(".nuspec"))
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root.find("metadata")


def dependencies(package):
    """The ranges by id, for each target framework."""
    groups = metadata(package).findall("dependencies/group")
    return {group.get("targetFramework"): {each.get("id"): each.get("version") for each in group} for group in groups}


def contents(package):
    """The paths of its files, without those that make it a package."""
    own = ("_rels/", "package/services/", "[Content_Types]")
    return sorted(path for path in read_zip(package) if not (path.startswith(own) or path.endswith(".nuspec")))
