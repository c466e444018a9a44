#!/usr/bin/env bash
# Usage: [PYTHON=python3] test.sh [BUILD]   Tests interop/torch.hpp and the examples, building under BUILD.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath -m "${1:-$here/../../build/pytorch}")
python=${PYTHON:-python3}

if ! "$python" -c 'import torch' &>/dev/null; then
  echo "$python has no PyTorch, so this uses $build/venv"
  [[ -x $build/venv/bin/pip ]] || "$python" -m venv "$build/venv"
  python=$build/venv/bin/python
  "$python" -m pip install --quiet --disable-pip-version-check torch numpy ninja 'setuptools>=70.1'
fi
PATH=$("$python" -c 'import sysconfig; print(sysconfig.get_path("scripts"))'):$PATH # for ninja

# torch.compile's cache would not notice a change to an operator.
export TORCH_EXTENSIONS_DIR=$build/extensions TORCHINDUCTOR_CACHE_DIR=$build/inductor
rm -rf "$TORCHINDUCTOR_CACHE_DIR"

echo "Building and testing the operators of tests/interop, and own_layer.py"
"$python" "$here/../../tests/interop/test_torch.py"
"$python" "$here/own_layer.py" | awk '{ print } END { exit !(/^the loss went/ && $NF < $(NF - 2) / 4) }'

echo "Building the extension, which takes a few minutes the first time"
"$python" -m pip install --quiet --disable-pip-version-check --no-index --no-deps --no-build-isolation \
  --upgrade --target "$build/site" "$here"

# From BUILD, so that Python finds the installed package and not its sources.
cp "$here"/{test_layers,train}.py "$build/site"
cd "$build/site"
"$python" -m unittest --verbose test_layers
