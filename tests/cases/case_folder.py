"""The folder of one case: a model, its inputs, an oracle's outputs, and case.json."""

import json

import numpy as np


def write_case(folder, model_name, model, inputs, outputs, oracle, tolerance=0):
    """`tolerance` is the largest difference allowed in any element."""
    assert all(len(np.unique(y)) > 1 for y in outputs), f"{folder} would test nothing"
    folder.mkdir(parents=True)
    (folder / model_name).write_bytes(model)
    for stem, arrays in {"input": inputs, "expected": outputs}.items():
        for number, array in enumerate(arrays):
            np.save(folder / f"{stem}{number if len(arrays) > 1 else ''}.npy", array)
    (folder / "case.json").write_text(json.dumps({"oracle": oracle, "tolerance": tolerance}))
