"""Holds the headline workloads to these limits, without a GPU. Usage: guards.py plans PROGRAM | kernels PTXAS_LOG"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Kernels with cuFFT calls, and bytes of scratch, at these sizes. Each result is checked against its baseline's too.
SIZES = {"batch": 3, "frames": 21, "iterations": 2}
PLANS = {
    "synthesis_512": (1, 0),
    "istft_512": (1, 0),
    "stft_512": (1, 0),
    "mask_512": (1, 0),
    "mask_512_small": (1, 0),
    "mask_960": (1, 0),
    "mask_1024": (1, 0),
    "mask_2048": (1, 0),
    "mask_4096": (1, 0),
    "mask_runtime_512": (5, 450_000),
    "log_mel_400": (1, 0),
    "griffin_lim_2048": (3, 132_000),
    "convolution_1024": (3, 8_500_000),
    "ctc_loss": (None, 50_000),
    "wiener_512": (1, 4_000),
    "smooth_512": (1, 0),
    "pcen_400": (1, 1_000),
    "noise_profile_512": (2, 10_000),
    "stream_512": (None, 0),
}

# Registers for sm_90, each a little over today's count. A kernel is named by its steps, from the last to the first.
REGISTERS = {
    "irfft 512, overlap-add": 96,
    "rfft 512": 96,
    "irfft 512, rfft 512, overlap-add": 112,
    "irfft 960, rfft 960, overlap-add": 168,
    "irfft 1024, rfft 1024, overlap-add": 168,
    "irfft 2048, rfft 2048, overlap-add": 168,
    "irfft 2048, rfft 2048, overlap-add, Griffin-Lim": 168,
    "irfft 4096, rfft 4096, overlap-add": 128,
    "rfft 400, filterbank": 128,
    "irfft 512, rfft 512, over time": 128,
    "rfft 512, over time": 128,
    "rfft 400, filterbank, over time": 168,
    "rfft 1024": 64,
    "ifft 1024, fft 1024": 128,
    "irfft 1024": 72,
}

TRANSFORM = r"transform_evaluator<\([\w:]*fft_kind\)(\d), [\w:]*fft_design<float, (\d+),"
KINDS = [("fft", 1), ("ifft", 1), ("rfft", 2), ("irfft", 2)]  # with the samples to a point
STEPS = {
    "banded_evaluator": "filterbank",
    "overlap_add_sink": "overlap-add",
    "with_magnitude": "Griffin-Lim",
    "time_kernel": "over time",
}


def output_of(*command: str, given: str | None = None) -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def broken_plans(program: str) -> Iterator[str]:
    workloads = json.loads(output_of(program, "list"))["workloads"]
    for name, (kernels, scratch) in PLANS.items():
        sizes = [f"{key}={value}" for key, value in SIZES.items() if key in workloads[name]]
        found = json.loads(output_of(program, name, "samples=1", *sizes))
        print(f"{name}: {found['kernels']} kernels, {found['scratch_bytes']} bytes of scratch")
        if found["kernels"] != kernels or found["scratch_bytes"] > scratch:
            yield f"{name} should take {kernels} kernels and at most {scratch} bytes"


def name_of(signature: str) -> str:
    kernel = signature.split(">(")[0]
    transforms = dict.fromkeys(re.findall(TRANSFORM, kernel))  # a slot's type repeats that of its step
    steps = [f"{KINDS[int(kind)][0]} {KINDS[int(kind)][1] * int(n)}" for kind, n in transforms]
    return ", ".join(steps + [step for word, step in STEPS.items() if word in kernel])


def broken_kernels(log: str) -> Iterator[str]:
    seen = set()
    for entry in output_of("c++filt", "--no-recurse-limit", given=Path(log).read_text()).split("Compiling entry")[1:]:
        signature = entry.splitlines()[0]
        if "phasor::" not in signature:
            continue
        name = name_of(signature)
        stack, registers = (int(re.findall(rf"(\d+) {what}", entry)[0]) for what in ("bytes stack frame", "registers"))
        if stack > 0:
            yield f"{name or signature[:200]} spills, or keeps {stack} bytes in local memory"
        if name in REGISTERS:
            seen.add(name)
            print(f"{name}: {registers} registers")
            if registers > REGISTERS[name]:
                yield f"{name} should take at most {REGISTERS[name]} registers"
    yield from (f"there is no kernel '{name}'" for name in REGISTERS.keys() - seen)


if __name__ == "__main__":
    guard, file = sys.argv[1:]
    problems = list({"plans": broken_plans, "kernels": broken_kernels}[guard](file))
    sys.exit("\n".join(problems) or None)
