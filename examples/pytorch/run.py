"""Builds a CUDA extension and runs it: PYTORCH_NVCC="cuweld nvcc" python run.py"""
import ctypes
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

library = ctypes.CDLL(load("double", [str(Path(__file__).with_name("double.cu"))], is_python_module=False))
values = torch.arange(4, dtype=torch.float32, device="cuda")
library.double_values(ctypes.c_void_p(values.data_ptr()), len(values))
print(values.tolist())
