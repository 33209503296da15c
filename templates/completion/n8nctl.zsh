#compdef n8nctl
# Tab completion for n8nctl in zsh.

_n8nctl() {
  local line value
  local -a lines described
  lines=("${(@f)$(command n8nctl __complete -o table --line="${words[1,CURRENT]}" 2>/dev/null </dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P '--[^=]#='
    _files
    return
  fi
  for line in "${(@)lines[2,-1]}"; do
    # _describe reads a colon as the start of the description, and a backslash as an escape.
    value=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}
    line=${line#*$'\t'}
    described+=("$value${line:+:$line}")
  done
  _describe n8nctl described
}

if [[ $funcstack[1] == _n8nctl ]]; then
  _n8nctl "$@"
else
  compdef _n8nctl n8nctl
fi
