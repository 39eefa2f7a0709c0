"""Writes the fuzzer's first inputs, into a folder for each format."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

table = np.arange(6).reshape(2, 3)
native = {code: table.astype(code) for code in ("?", "u1", "f2", "i4", "f8")}
native |= {"scalar": np.array(1.5), "empty": np.zeros((0, 2))}

for folder in ("npy", "npz", "safetensors", "csv"):
    Path(folder).mkdir(exist_ok=True)
for number, array in enumerate([*native.values(), table.T, table.astype(">i2")]):
    np.save(f"npy/{number}.npy", array)
    (np.savez if number % 2 else np.savez_compressed)(f"npz/{number}.npz", a=array, é=array)
for name, array in native.items():
    save_file({name: array, "other": native["u1"]}, f"safetensors/{name}", {"key": "text"})

tables = [
    "a,b\n1.5,-2e3\nNA,inf\n",
    'sep=;\r\nTitle;\r\n;\r\n"a\n""b""";é\r\n1.234,5;TRUE\r\n',
    '# remark\n"a" "b"\n"1" 1 2\n"2" 3 4\n',
    "% a remark\n%\n% x y\n1.5 2\n# 3 4\nEnd\n",
    "Title,,\r\r\na,b,note\r\r\nm,s\r\r\n1,?\r\r\n,,\r\r\n2019,-5%,x\r\r\n",
    ",0,1,2\r0,1.0,2.0,3.0\r1,4.0,,6.0\r",
    'name\t\'=x\t\nAl\t"1,234.5"\t\nBo\t18446744073709551615\t\n',
]
for number, text in enumerate(tables):
    for encoding in ("utf-8", "utf-16", "cp1252"):
        Path(f"csv/{number}-{encoding}").write_bytes(text.encode(encoding))
