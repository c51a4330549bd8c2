#compdef agentd
# Completion of agentd for zsh. The program itself says what can follow.
_agentd() {
  local -a lines
  lines=(${(f)"$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compset -P 1 '--*='
  case $lines[1] in
    :files) _files ;;
    :folders) _files -/ ;;
    *)
      lines=(${${lines%$'\t'}/$'\t'/:})
      _describe agentd lines
      ;;
  esac
}

if [[ $funcstack[1] == _agentd ]]; then
  _agentd
else
  compdef _agentd agentd
fi
