# shellcheck shell=bash
# For tests that feed key scripts to the browser. They source support/lib.sh first, and set `core`.
keys=$(dirname "$COREWALK")/tests/keys
core='' screen=''

# press SIZE SCRIPT: leaves the last screen in $screen. A browser that dies, even as it quits, fails the test.
press() {
	screen=$("$keys" "$core" "$@") || fail "the browser ended with status $? after: $2"
	[ -n "$screen" ] || fail "nothing was drawn after: $2"
}

# has_whole_names SCREENS: only a string may end in the middle of a word.
has_whole_names() {
	local flaws
	flaws=$(sed -E 's/"[^"│…]*"//g; s/"[^"│]*…//g' <<<"$1" | grep -E '[[:alnum:]_$.-]…' || true)
	equal "$flaws" ''
}
