#!/usr/bin/env python3
"""Usage: hiprtc.py LIBRARY ARCHITECTURE SOURCE OUTPUT

Compiles HIP with hipRTC. That brings an LLVM and a C++ library of its own, so it needs a process
that has neither.
"""

import ctypes
import sys
from pathlib import Path


def main(library: str, architecture: str, source: str, output: str) -> None:
    hiprtc = ctypes.CDLL(library)
    program = ctypes.c_void_p()

    def take(getter: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(hiprtc, getter + "Size")(program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value)
        getattr(hiprtc, getter)(program, data)
        return data.raw

    text = Path(source).read_bytes()
    hiprtc.hiprtcCreateProgram(ctypes.byref(program), text, b"kernel.hip", 0, None, None)
    options = (ctypes.c_char_p * 2)(f"--offload-arch={architecture}".encode(), b"-O3")
    if hiprtc.hiprtcCompileProgram(program, len(options), options) != 0:
        sys.exit(take("hiprtcGetProgramLog").decode(errors="replace"))
    Path(output).write_bytes(take("hiprtcGetCode"))


if __name__ == "__main__":
    main(*sys.argv[1:])
