name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  newest:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.14" }
          - { os: ubuntu-24.04-arm, python: "3.12" }
          - { os: macos-latest, python: "3.14" }
          - { os: macos-15-intel, python: "3.13" } # the last with Numba wheels there
          - { os: windows-latest, python: "3.12" }
          - { os: windows-11-arm, python: "3.14" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install ".[dev]"
      - run: pytest

  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install uv
      # Apart from the install, because the tools in `dev` have no lowest versions.
      - run: >-
          uv pip compile pyproject.toml --extra plot --extra video --extra heif --extra dask
          --resolution lowest-direct --no-deps -o lowest.txt
      # Editable, or the kernels would come from a build with the newest Numba.
      - run: pip install -e ".[dev]" -c lowest.txt
      - run: pytest
