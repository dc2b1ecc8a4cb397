"""The networks of scripts/make-cases stand in for those that the manual's figures are for."""

import pytest
from conftest import MADE_CASES, case_folder

import vtakit

NETWORKS = {
    "networks": "resnet18 mobilenet_v2 vww resnet8 kws autoencoder",
    "modern": "efficientnet detector mobilenet_v3 segmenter transformer",
}


@pytest.mark.parametrize(
    "name", [f"{kind}/{name}" for kind, names in NETWORKS.items() for name in names.split()]
)
def test_a_made_network_takes_the_cycles_of_the_original(name):
    folders = MADE_CASES / name, case_folder(name)
    if folders[0].samefile(folders[1]):
        pytest.skip("VTAKIT_TEST_DATA names no networks to compare with")
    # On vta the scales choose the form of each rescale.
    for isa, share in {"vta": 0.03, "vtax": 0.01}.items():
        made, original = (
            vtakit.Model(folder / "model.tflite", {"ISA": isa}).run(backend="timing").statistics
            for folder in folders
        )
        assert (made.macs, made.launches) == (original.macs, original.launches)
        assert made.cycles == pytest.approx(original.cycles, rel=share)
