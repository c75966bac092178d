#!/bin/sh
# `cmake --install` has filled onnxruntime-gpu/. Zip it, and publish it as a prerelease of this commit.
set -e
pkg archive onnxruntime-gpu --file onnxruntime-gpu-win64.zip \
    --cuda 12 --cudnn 8 --cuda-archs '50;61-real;75-real;86-real;89-real'
pkg release --prerelease
