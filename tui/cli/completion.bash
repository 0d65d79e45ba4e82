# shellcheck shell=bash
# Bash completion for corewalk. The words come from its --help.

_corewalk() {
	local word=${COMP_WORDS[COMP_CWORD]} help index choices='' plain=()
	help=$("${COMP_WORDS[0]}" --help 2>/dev/null)
	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} != -?* ]]; then
			plain+=("${COMP_WORDS[index]}")
		elif grep -qE -- "^  ${COMP_WORDS[index]} [A-Za-z]" <<<"$help"; then
			# The next word is this option's value.
			[ "${COMP_WORDS[index]}" != --pid ] || plain+=(process)
			((++index))
		fi
	done
	case ${COMP_WORDS[COMP_CWORD - 1]},$word in
	--format,*) choices='text json tsv' ;;
	--pid,* | capture,*) choices=$(cd /proc && compgen -G '[0-9]*') ;;
	--theme,*) choices='dark light colour-blind mono' ;;
	*,-*) choices=$(grep -E "^  (--|${plain[1]:---} )" <<<"$help" | grep -oE -- '--[a-z][a-z0-9-]*') ;;
	*)
		if [ "$index" = "$COMP_CWORD" ] && [ "${plain[*]}" = cache ]; then
			choices='list clear'
		elif [ "$index" = "$COMP_CWORD" ] && [ ${#plain[@]} = 1 ]; then
			choices=$(sed -En '/^Commands:/,$ s/^  ([a-z]+).*/\1/p' <<<"$help")
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _corewalk corewalk
