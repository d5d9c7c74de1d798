name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        # The oldest that is supported, and the image's.
        python: ["3.11", "3.14"]
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ matrix.python }}
    - uses: mamba-org/setup-micromamba@v2
    - run: .ci/run
      env:
        PYTHON_VERSIONS: ${{ matrix.python }}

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
      run: .ci/install-crossplane-cli
    - name: Build the package
      # The CLI reads all of ./examples unless told otherwise, and scenario files are not Kubernetes objects.
      run: |
        ./crossplane xpkg build --package-root=package --examples-root=examples/deploy \
          --embed-runtime-image-tarball="runtime-$ARCH.tar" --package-file="function-templating-$ARCH.xpkg"
    - uses: actions/upload-artifact@v4
      with:
        name: package-${{ matrix.arch }}
        path: |
          *.xpkg
          runtime-*.tar
        if-no-files-found: error

  # The tag v1.2.3 publishes the package ghcr.io/OWNER/REPOSITORY:v1.2.3, and the image ghcr.io/OWNER/REPOSITORY/runtime:v1.2.3.
  # Both are the files that the job above built and tried.
  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      packages: write
    steps:
    - uses: actions/checkout@v5
    - name: Check that the tag is the project's version
      run: |
        version=$(python3 -c 'import tomllib; print(tomllib.load(open("pyproject.toml", "rb"))["project"]["version"])')
        if [[ $GITHUB_REF_NAME != "v$version" ]]; then
          echo "The tag is $GITHUB_REF_NAME, but pyproject.toml says $version."
          exit 1
        fi
    - uses: actions/download-artifact@v4
      with:
        pattern: package-*
        merge-multiple: true
    - uses: docker/login-action@v3
      with:
        registry: ghcr.io
        username: ${{ github.actor }}
        password: ${{ github.token }}
    - name: Install Crossplane's CLI
      run: .ci/install-crossplane-cli
    - name: Push the image
      # A registry takes only lower-case names.
      run: |
        image=ghcr.io/${GITHUB_REPOSITORY,,}/runtime:$GITHUB_REF_NAME
        for arch in amd64 arm64; do
          docker load --input "runtime-$arch.tar"
          docker tag runtime "$image-$arch"
          docker push "$image-$arch"
        done
        docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
    - name: Push the package
      # The CLI uses Docker's login.
      run: |
        ./crossplane xpkg push --package-files=function-templating-amd64.xpkg,function-templating-arm64.xpkg \
          "ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
