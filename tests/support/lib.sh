# shellcheck shell=bash
# For shell tests: define functions named test_*, then call run_tests. Results are printed as cmocka prints them.
set -u

COREWALK_SOURCE=${COREWALK_SOURCE:-$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)}
COREWALK=${COREWALK:-$COREWALK_SOURCE/build/corewalk}
scratch=$(mktemp -d /tmp/corewalk-test-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export COREWALK COREWALK_SOURCE LC_ALL=C.UTF-8
export XDG_CACHE_HOME=$scratch/cache XDG_STATE_HOME=$scratch/state XDG_CONFIG_HOME=$scratch/config
unset DEBUGINFOD_URLS NO_COLOR

fail() {
	echo "failed: $*" >&2
	exit 1
}

skip() {
	echo "skipped: $*" >&2
	exit 77
}

# need VARIABLE TOOL [ARGUMENT...]: sets VARIABLE to the line that a script of tests/tools prints, or skips the test.
need() {
	local printed ended=0
	# meson draws a MALLOC_PERTURB_ for each run, and dumps are to be alike in all.
	printed=$(env -u MALLOC_PERTURB_ "$COREWALK_SOURCE/tests/tools/$2" "${@:3}") || ended=$?
	[ "$ended" != 77 ] || skip "$printed"
	[ "$ended" = 0 ] || fail "${*:2} ended with status $ended: $printed"
	printf -v "$1" %s "$printed"
}

# expect STATUS ARGUMENT...: runs corewalk, leaving what it printed in $out and $err.
expect() {
	local ended=0
	"$COREWALK" "${@:2}" >"$scratch/out" 2>"$scratch/err" || ended=$?
	out=$(<"$scratch/out") err=$(<"$scratch/err")
	[ "$ended" = "$1" ] || fail "corewalk ${*:2}: status $ended, not $1: $err ${out:0:400}"
}

contains() {
	[[ $1 == *"$2"* ]] || fail "\"${1:0:2000}\" lacks \"$2\""
}

lacks() {
	[[ $1 != *"$2"* ]] || fail "\"${1:0:2000}\" holds \"$2\""
}

equal() {
	[ "$1" = "$2" ] || fail "\"${1:0:2000}\" is not \"${2:0:2000}\""
}

is_sanitized() {
	grep -qa '__[at]san_init' "$COREWALK"
}

# Each test runs in a shell and a folder of its own, and ends at its first failing command.
run_tests() {
	local name failures=0
	for name in $(compgen -A function "${1:-test_}"); do
		mkdir "$scratch/$name"
		(
			set -e
			cd "$scratch/$name"
			"$name"
		) </dev/null
		case $? in
		0) echo "[       OK ] $name" ;;
		77) echo "[  SKIPPED ] $name" ;;
		*)
			echo "[  FAILED  ] $name"
			failures=$((failures + 1))
			;;
		esac
	done
	[ "$failures" = 0 ]
}
