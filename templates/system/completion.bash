# Completion of agentd for bash. The program itself says what can follow.
_agentd() {
  local word=${COMP_WORDS[COMP_CWORD]} candidate
  [[ $word != = ]] || word=
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    case $candidate in
      :files) compopt -o default ;;
      :folders) compopt -o dirnames ;;
      "$word"*) COMPREPLY+=("$candidate") ;;
    esac
  done < <("${1/#\~\//$HOME/}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _agentd agentd
