"""Turns a message in protobuf's text format into a C array.

    encode.py SOURCE_ROOT TYPE NAME INPUT OUTPUT
"""

import subprocess
import sys
from pathlib import Path


def encode(root: Path, message_type: str, text: str) -> bytes:
    command = ["protoc-c", f"--proto_path={root}", f"--encode=hd.{message_type}",
               str(root / "tests/fuzz/daemon/script.proto")]
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


def main(root: str, message_type: str, name: str, source: str, header: str) -> None:
    packed = encode(Path(root), message_type, Path(source).read_text())
    numbers = ", ".join(map(str, packed))
    Path(header).write_text(f"static const unsigned char {name}[] = {{{numbers}}};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
