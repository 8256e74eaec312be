CONFIG += cuweld cuda_separable
CONFIG -= qt

SOURCES = ../sources/main.cpp
CUDA_SOURCES = ../sources/apply.cu ../sources/gain.cu
