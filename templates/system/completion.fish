# Completion of agentd for fish. The program itself says what can follow.
function __agentd_candidates
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    command --query $program; and command $program __complete $words[2..] "$word" 2>/dev/null
end

complete --command agentd --no-files --arguments '(__agentd_candidates | string match --invert ":*")'
complete --command agentd --condition 'contains :files (__agentd_candidates)' --force-files
complete --command agentd --condition 'contains :folders (__agentd_candidates)' --arguments '(__fish_complete_directories)'
