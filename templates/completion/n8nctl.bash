# Tab completion for n8nctl in bash.

_n8nctl() {
  local kind word
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r word; do COMPREPLY+=("$word"); done
  } < <(command n8nctl __complete -o table --line="${COMP_LINE:0:COMP_POINT}" --bash-word="$2" 2>/dev/null </dev/null)
  # Bash 3 has no compopt, and offers files whenever there is nothing else.
  [[ $kind == files ]] || compopt +o default 2>/dev/null
  return 0
}

complete -o default -F _n8nctl n8nctl
