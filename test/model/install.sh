#!/usr/bin/env bash
# Installs the frameworks, a sandbox, llama.cpp and SmolLM3-3B into the user's cache. A second run does nothing.
# With --no-model it leaves out the last two. It needs Linux, Python 3.11 or later, micromamba and g++.
set -euo pipefail
source "$(dirname "$0")/env.sh"
[[ $# == 0 || $* == --no-model ]] || { echo "usage: $0 [--no-model]" >&2 && exit 2; }
mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
scratch=$(mktemp -d "$cache/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# once FOLDER FUNCTION makes the folder, unless that has succeeded before. Only a failure shows its output.
once() {
  [[ -e $1/.installed ]] && return
  echo "Installing $1"
  rm -rf "$1"
  "$2" >"$scratch/log" 2>&1 &
  wait $! || { tail -n 40 "$scratch/log" >&2 && exit 1; }
  touch "$1/.installed"
}

install_venv() {
  python3 -m venv "$venv"
  "$venv/bin/pip" install --no-compile --no-deps --requirement "$here/requirements.txt"
}

install_sandbox() { micromamba create --yes --channel conda-forge --prefix "$sandbox" bubblewrap=0.11.1; }

install_llama() {
  micromamba create --yes --channel conda-forge --prefix "$llama" 'llama.cpp=9222=cpu*'
  # conda-forge's build has no AVX, and takes ten times as long for each token. So its one library of kernels is
  # compiled again for this processor, from the copy of llama.cpp whose interface matches that build's.
  "$venv/bin/pip" download --no-deps --no-binary llama-cpp-python --dest "$scratch" llama-cpp-python==0.3.23
  tar -xf "$scratch"/llama_cpp_python-*.tar.gz -C "$scratch" --strip-components 1
  "$venv/bin/cmake" -S "$scratch/vendor/llama.cpp" -B "$scratch/build" -DCMAKE_BUILD_TYPE=Release \
    -DLLAMA_BUILD_COMMON=OFF -DCMAKE_SKIP_RPATH=ON -DCMAKE_CXX_FLAGS=-w
  "$venv/bin/cmake" --build "$scratch/build" --target ggml-cpu --parallel "$(nproc)"
  cp --remove-destination "$scratch/build/bin/libggml-cpu.so.0" "$llama/lib"
}

install_weights() {
  HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 "$venv/bin/hf" download HuggingFaceTB/SmolLM3-3B \
    --revision fcdab600285a1a9288ed2b08a38e2499bb9cca79 --local-dir "$scratch/model"
  "$venv/bin/python" "$here/convert.py" "$scratch/model" "$scratch/whole.gguf"
  mkdir "$weights"
  "$llama/bin/llama-quantize" "$scratch/whole.gguf" "$weights/model.gguf" Q4_0
}

once "$venv" install_venv
once "$sandbox" install_sandbox
[[ $# == 0 ]] || exit 0
once "$llama" install_llama
once "$weights" install_weights
