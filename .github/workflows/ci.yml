name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CROSSPLANE_CLI_VERSION: v2.2.0

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        # The oldest that is supported, and the image's.
        python: ["3.11", "3.13"]
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ matrix.python }}
    - uses: mamba-org/setup-micromamba@v2
    - run: .ci/run

  package:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      matrix:
        arch: [amd64, arm64]
    env:
      ARCH: ${{ matrix.arch }}
    steps:
    - uses: actions/checkout@v5
    - uses: docker/setup-qemu-action@v3
    - uses: docker/setup-buildx-action@v3
    - name: Build the image
      run: docker buildx build --platform "linux/$ARCH" --tag runtime --output "type=docker,dest=runtime-$ARCH.tar" .
    - name: Run the examples in it, on a read-only root
      run: |
        docker load --input "runtime-$ARCH.tar"
        docker run --rm --platform "linux/$ARCH" --read-only --network none \
          --volume "$PWD/examples:/examples:ro" runtime test /examples
    - name: Install Crossplane's CLI
      run: |
        curl --fail --silent --show-error --location --output crossplane \
          "https://releases.crossplane.io/stable/$CROSSPLANE_CLI_VERSION/bin/linux_amd64/crank"
        chmod +x crossplane
    - name: Build the package
      # The CLI reads all of ./examples unless told otherwise, and scenario files are not Kubernetes objects.
      run: |
        ./crossplane xpkg build --package-root=package --examples-root=examples/deploy \
          --embed-runtime-image-tarball="runtime-$ARCH.tar" --package-file="function-templating-$ARCH.xpkg"
    - uses: actions/upload-artifact@v4
      with:
        name: package-${{ matrix.arch }}
        path: "*.xpkg"
        if-no-files-found: error
