#compdef tickwalk
# The words come from `tickwalk --help`, so they are always this version's.
local -i dashes=${words[(i)--]}
local -a choices
if ((CURRENT == 2)); then
  choices=(${(f)"$($words[1] --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\)  *\(.*\)/\1:\2/p')"})
  _describe command choices
elif ((dashes < CURRENT)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
elif [[ $words[CURRENT-1] == (-p|--pid) ]]; then
  _pids
else
  local help=$($words[1] $words[2] --help 2>/dev/null | grep '^  -')
  if [[ $PREFIX == -* ]]; then
    choices=($(awk '{ print $1 }' <<<$help | tr , ' '))
  else
    choices=($(awk -v option=$words[CURRENT-1] '$1 == option && $2 ~ /\|/ { print $2 }' <<<$help | tr '|' ' '))
  fi
  if (($#choices)); then compadd -a choices; else _files; fi
fi
