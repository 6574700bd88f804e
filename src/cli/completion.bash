# shellcheck shell=bash
# The words come from `tickwalk --help`, so they are always this version's.
_tickwalk() {
  local -r word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local choices='' help
  if ((COMP_CWORD == 1)); then
    choices=$("${COMP_WORDS[0]}" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\) .*/\1/p')
  elif [[ $before == -- ]]; then
    choices=$(compgen -c -- "$word")
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
    help=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep '^  -')
    if [[ $word == -* ]]; then
      choices=$(awk '{ print $1 }' <<<"$help" | tr , ' ')
    elif [[ $before == -p || $before == --pid ]]; then
      choices=$(cd /proc && echo [0-9]*)
    else
      choices=$(awk -v option="$before" '$1 == option && $2 ~ /\|/ { print $2 }' <<<"$help" | tr '|' ' ')
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tickwalk tickwalk
