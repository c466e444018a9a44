"""Builds for the host, and for CUDA too if both PyTorch and this machine have it."""

import os
from pathlib import Path

import torch
from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CppExtension, CUDAExtension

HERE = Path(__file__).resolve().parent
PHASOR = HERE.parents[1] / "include"
WITH_CUDA = torch.version.cuda is not None and CUDA_HOME is not None

if WITH_CUDA and not torch.cuda.is_available():
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "9.0+PTX")  # PyTorch would ask the GPU

extension = (CUDAExtension if WITH_CUDA else CppExtension)(
    "phasor_torch._C",
    ["csrc/operators.cu" if WITH_CUDA else "csrc/operators.cpp"],
    include_dirs=[str(PHASOR)],
    depends=[str(source) for source in (*PHASOR.rglob("*.hpp"), HERE / "csrc/operators.cpp")],
    libraries=["cufft"] if WITH_CUDA else [],
    extra_compile_args={"cxx": ["-std=c++20", "-O2", "-g0"], "nvcc": ["-std=c++20", "-O2"]},
)
setup(ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
