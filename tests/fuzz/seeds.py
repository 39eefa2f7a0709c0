"""Writes the fuzzer's first inputs, into a folder for each format."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

table = np.arange(6).reshape(2, 3)
native = {code: table.astype(code) for code in ("?", "u1", "f2", "i4", "f8")}
native |= {"scalar": np.array(1.5), "empty": np.zeros((0, 2))}

for folder in ("npy", "npz", "safetensors"):
    Path(folder).mkdir(exist_ok=True)
for number, array in enumerate([*native.values(), table.T, table.astype(">i2")]):
    np.save(f"npy/{number}.npy", array)
    (np.savez if number % 2 else np.savez_compressed)(f"npz/{number}.npz", a=array, é=array)
for name, array in native.items():
    save_file({name: array, "other": native["u1"]}, f"safetensors/{name}", {"key": "text"})
