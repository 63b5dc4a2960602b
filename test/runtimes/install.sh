#!/usr/bin/env bash
# Installs the runtimes that testdata pins, about 4 GB, into the user's cache, and links them into testdata.
# Each set's folder is named after its pins, so checkouts share it and a second run only makes the links.
# It needs Python 3.11 to 3.13, and Node 24 or micromamba, with which it fetches that Node.
set -euo pipefail
cd "$(dirname "$0")/testdata"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/turnguard/runtimes"
mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9

# once FOLDER COMMAND... runs COMMAND FOLDER, unless that has succeeded before.
once() {
  [[ -e $1/.installed ]] && return
  "${@:2}" "$1"
  touch "$1/.installed"
}

digest() { sha256sum "$1" | cut -c-12; }

install_node() { micromamba create --yes --quiet --channel conda-forge nodejs=24.16 --prefix "$1"; }

install_packages() {
  if [[ $(node --version 2>/dev/null) != v24.* ]]; then
    once "$cache/node-24.16" install_node
    PATH="$cache/node-24.16/bin:$PATH"
  fi
  mkdir -p "$1"
  cp package.json "$1"
  npm install --prefix "$1" --no-package-lock --ignore-scripts --no-audit --no-fund
  ln -sf "$(node --print process.execPath)" "$1/node_modules/.bin/node"
}

install_uv() {
  python3 -m venv --clear "$1"
  "$1/bin/pip" install --quiet uv==0.13.8
}

install_environment() {
  once "$cache/uv-0.13.8" install_uv
  "$cache/uv-0.13.8/bin/uv" venv --quiet --clear --python '>=3.11,<3.14' "$2"
  "$cache/uv-0.13.8/bin/uv" pip install --quiet --python "$2" --requirements "$1"
}

folder="$cache/npm-$(digest package.json)"
once "$folder" install_packages
ln -sfn "$folder/node_modules" node_modules

for pins in python/*.txt; do
  name=$(basename "$pins" .txt)
  folder="$cache/$name-$(digest "$pins")"
  once "$folder" install_environment "$pins"
  ln -sfn "$folder" "python/.venv-$name"
done
