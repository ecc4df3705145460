name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      gpu:
        description: Also run on a self-hosted runner labelled gpu, which has JAX with CUDA and sentence-transformers
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  # Lint, the comparison of backends, compiling for CUDA, and every test on a real XLA plugin.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: .ci/run

  pack:
    if: inputs.gpu
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make gpu-check
      - uses: actions/upload-artifact@v4
        with:
          name: gpu-check
          path: dist/gpu-check.tar.gz

  gpu:
    needs: pack
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: gpu-check
      - run: rm -rf gpu-check gpu-check.json && tar -xzf gpu-check.tar.gz && gpu-check/gpu-check
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gpu-results
          path: gpu-check.json
