#!/usr/bin/env bash
# Checks the Python and TypeScript in testdata, and the Python examples. Run install.sh first.
set -euo pipefail
cd "$(dirname "$0")/testdata"

node_modules/.bin/node node_modules/.bin/tsc

cd python
examples=(../../../../examples/*/*.py)
.venv-lint/bin/ruff check --no-cache --config pyproject.toml ./*.py "${examples[@]}"
.venv-lint/bin/ruff format --no-cache --config pyproject.toml --check ./*.py "${examples[@]}"
# Reading the frameworks' own types takes long, so what mypy learns is kept beside them.
types() {
  local environment=$PWD/.venv-$1
  .venv-lint/bin/mypy --python-executable "$environment/bin/python" --cache-dir "$environment/mypy" "${@:2}"
}
types crewai crewai_app.py
types frameworks --exclude crewai_app.py .
types lint "${examples[@]}"
