# Puts the shell in a known state, before run.sh sets anything.

set +o posix +aeuCm -f
export -n SHELLOPTS
unset CDPATH TMOUT

# Tasks get the caller's locale back, and any of its variables whose name the runner also uses.
caller_locale=${LC_ALL-}
caller_variables=()
for caller_name in $(compgen -e); do
  if [[ $caller_name != _ && $caller_name != *[![:lower:][:digit:]_]* ]]; then
    caller_variables+=("$caller_name=${!caller_name}")
  fi
done
export LC_ALL=C

script=$RUN_SH
folder=$(cd -P -- "$(dirname -- "$script")" && pwd) || exit 2
script=$folder/${script##*/}

for part in messages commands options calendar values locks groups survey claim status \
  scheduler dispatch tries waits report pool supervisor worker client shell export mysql explain failure main; do
  # shellcheck source=/dev/null
  source "$folder/run.d/$part.sh" || exit 2
done
