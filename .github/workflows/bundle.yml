name: Desktop bundle

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A bundle runs on no system older than the one that built it.
          - system: ubuntu-24.04
            container: debian:12
            python: xvfb-run -a build/environment/bin/python
            program: dist/MaculaMap/maculamap
          - system: windows-2025
            python: build/environment/Scripts/python
            program: dist/MaculaMap/maculamap.exe
          - system: macos-15
            python: build/environment/bin/python
            program: dist/MaculaMap.app/Contents/MacOS/maculamap
    runs-on: ${{ matrix.system }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Debian's Python and a virtual screen
        if: matrix.container
        run: apt-get update && apt-get install --yes ca-certificates python-is-python3 python3-venv xauth xvfb
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.11"
      - name: Build and pack
        run: python packaging/bundle.py
      - name: Smoke test
        run: ${{ matrix.python }} packaging/smoke_test.py --screenshot dist/viewer.png ${{ matrix.program }}
      - uses: actions/upload-artifact@v4
        with:
          name: MaculaMap-${{ matrix.system }}
          path: |
            dist/MaculaMap-*
            dist/viewer.png
          compression-level: 0
          if-no-files-found: error
