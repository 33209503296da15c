# Shared by .ci/run and the scripts in .ci/setup/. Each step is skipped where it has been done.
export N8NCTL_CACHE=${N8NCTL_CACHE:-$HOME/.cache/n8nctl}
tools=$N8NCTL_CACHE/tools

# debian_packages NAME...
debian_packages() {
  local name missing=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  apt-get -o DPkg::Lock::Timeout=600 update -q
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -q --no-install-recommends "${missing[@]}"
}

# conda_tool FOLDER PROGRAM SPEC...: gives $tools/FOLDER/bin/PROGRAM
conda_tool() {
  [[ -x $tools/$1/bin/$2 ]] || micromamba create -y -q -p "$tools/$1" -c conda-forge "${@:3}"
}
