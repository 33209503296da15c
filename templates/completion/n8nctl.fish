# Tab completion for n8nctl in fish.

function __n8nctl_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l lines (command n8nctl __complete -o table --line="$line" 2>/dev/null </dev/null)
    if test "$lines[1]" = files
        # What fish offers after a command that it knows nothing about.
        complete --do-complete "__n8nctl_files "(commandline --current-token --cut-at-cursor)
    else
        string join -- \n $lines[2..]
    end
end

complete --command n8nctl --erase
complete --command n8nctl --no-files --arguments '(__n8nctl_complete)'
