#!/usr/bin/env bash
# check.sh lint runs ruff and mypy on this folder. check.sh test runs its tests, and gives pytest any other arguments.
set -euo pipefail
source "$(dirname "$0")/env.sh"
need "$venv" "$sandbox"
cd "$here"
case ${1:-} in
lint) ruff check && ruff format --check && mypy ;;
test) exec python -m pytest "${@:2}" ;;
*) echo "usage: $0 lint | test [PYTEST ARGUMENTS]" >&2 && exit 2 ;;
esac
