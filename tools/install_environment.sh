#!/bin/sh
# Installs environment.yml into .cache/conda, where the build looks, saying so first.
set -eu
cd "$(dirname "$0")/.."

prefix=$PWD/.cache/conda
if cmp -s tools/environment.yml "$prefix/environment.yml"; then exit 0; fi

for tool in micromamba mamba conda; do
  command -v $tool >/dev/null || continue
  echo "Installing tools/environment.yml with $tool, into $prefix"
  rm -rf "$prefix"
  $tool env create --quiet --yes --prefix "$prefix" --file tools/environment.yml
  cp tools/environment.yml "$prefix/"
  exit 0
done
echo "There is no micromamba, mamba or conda, so the webgpu device is left out, unless" \
  "wgpu-native is installed some other way. So are the tests of Vulkan's matrices and of HIP," \
  "and some of the benchmarks' peers" >&2
