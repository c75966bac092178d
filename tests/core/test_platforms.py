"""Android ABIs, Apple's simulators and Mac Catalyst as platforms."""

import pytest

import packager
from packager.core.platforms import Platform, named_in
from tests.support.compiled import library
from tests.support.files import write_tree


@pytest.mark.parametrize(
    ("spelling", "platform"),
    [
        ("ios-arm64", "ios-arm64"),
        ("iossimulator-arm64", "iossimulator-arm64"),
        ("ios-arm64-simulator", "iossimulator-arm64"),
        ("aarch64-apple-ios-sim", "iossimulator-arm64"),
        ("tvos-x86_64-simulator", "tvossimulator-x64"),
        ("maccatalyst-x64", "maccatalyst-x64"),
        ("ios-arm64-maccatalyst", "maccatalyst-arm64"),
        ("x86_64-apple-ios-macabi", "maccatalyst-x64"),
    ],
)
def test_a_simulator_and_catalyst_are_systems_of_their_own(spelling, platform):
    assert str(Platform.parse(spelling)) == platform
    assert named_in(f"engine-{spelling}.zip") == (Platform.parse(platform),)


@pytest.mark.parametrize("abi", ["arm64-v8a", "armeabi-v7a", "x86", "x86_64", "riscv64"])
def test_an_android_platform_knows_its_abi(abi):
    platform = Platform.parse(f"android-{abi}")
    assert platform.android_abi == abi
    assert Platform("linux", platform.arch).android_abi is None


@pytest.mark.parametrize(
    ("target", "platform"),
    [("aarch64-ios", "ios-arm64"), ("aarch64-ios-simulator", "iossimulator-arm64")],
)
def test_a_binary_tells_a_simulator_from_a_device(target, platform):
    built = library("engine", "osx-arm64", target=target)
    assert [each.platform for each in packager.inspect(built).binaries] == [platform]
    assert packager.check(write_tree("own", {f"{platform}/libengine.dylib": built}), require=[platform]).passed
    # Builds often name a simulator's folder after the device.
    assert packager.check(write_tree("loose", {"ios-arm64/libengine.dylib": built}), require=["ios-arm64"]).passed


def test_a_devices_binary_is_no_simulators():
    built = library("engine", "osx-arm64", target="aarch64-ios")
    result = packager.check(write_tree("out", {"ios-arm64-simulator/libengine.dylib": built}))
    assert [each.rule for each in result.findings if each.severity == "error"] == ["wrong-platform"]
