#!/usr/bin/env bash
# Serves the installed model at http://127.0.0.1:8080/v1. Arguments go to llama-server: --port 9000 --threads 4.
set -euo pipefail
source "$(dirname "$0")/env.sh"
need "$llama" "$weights"
exec llama-server --model "$weights/model.gguf" --alias smollm3 --chat-template-file "$here/smollm3.jinja" \
  --ctx-size 8192 --parallel 1 --no-webui --offline "$@"
