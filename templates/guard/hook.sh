#!/bin/sh
# The n8nctl guard. `n8nctl agent guard` wrote this file, and `n8nctl agent check` tests it.

block() {
  echo "n8nctl guard: $1" >&2
  exit 2
}

payload=$(cat) || block "the tool call could not be read."

# Most shell calls have nothing to do with n8nctl, and pass without starting it.
relevant={{RELEVANT}}
case $payload in
  '{'*'"command":'*'}')
    found=$(printf '%s\n' "$payload" | LC_ALL=C sed -E -n \
      -e 's/"(cwd|[a-z_]*_path|[a-z_]*_dir)": *"[^"]*"//g' -e "/$relevant/=") && [ -z "$found" ] && exit 0
    ;;
esac

# The n8nctl that wrote this file or, where that has moved, the one on PATH.
set -- {{COMMAND}}
[ -x "$1" ] && [ -f "${2-$1}" ] || set -- n8nctl
# The hook makes no request, and loading certificates slows the start.
unset NODE_EXTRA_CA_CERTS
printf '%s' "$payload" | "$@" {{ARGUMENTS}} ||
  block "the call is blocked, since it could not be judged. Run \`n8nctl agent check\` in a terminal."
