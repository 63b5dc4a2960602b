# Where install.sh puts things. Each name holds a version, so a changed pin installs beside the old one.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache="${XDG_CACHE_HOME:-$HOME/.cache}/turnguard/model"
venv="$cache/venv-$(sha256sum "$here/requirements.txt" | cut -c-12)"
sandbox="$cache/bubblewrap-0.11.1"
llama="$cache/llama-9222"
weights="$cache/SmolLM3-3B-Q4_0"
PATH="$venv/bin:$sandbox/bin:$llama/bin:$PATH"

# need FOLDER... stops unless install.sh has made each.
need() {
  for folder; do
    [[ -e $folder/.installed ]] || { echo "$folder is missing: run $here/install.sh" >&2 && exit 2; }
  done
}
