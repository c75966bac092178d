"""Promote AARs. Their POMs, sources and javadoc are promoted as those of JARs are."""

from collections.abc import Iterator, Sequence

import msgspec

from packager.ecosystems.android.format import AAR
from packager.ecosystems.android.plan import with_prefab_version
from packager.ecosystems.java.promote import identify_nightlies
from packager.ecosystems.shared.promotion import NightlyFile, PromotedFile, Promotion


def promote(files: Sequence[NightlyFile], promotion: Promotion) -> Iterator[PromotedFile]:
    identities = identify_nightlies(files, promotion)
    for file in files:
        old = identities[file.name]
        new = msgspec.structs.replace(old, version=promotion.new.maven, type=AAR.name)
        entries = [with_prefab_version(entry, old.version, new.version) for entry in file.tree.entries]
        yield file.promoted(new.file_name(), entries, new.coordinates())
