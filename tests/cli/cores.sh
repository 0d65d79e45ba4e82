# shellcheck shell=bash disable=SC2154
# Cores with awkward or damaged contents, for tests that have sourced tests/support/lib.sh.

need_tangle() {
	need core ../cli/tangle-core
}

# value EXPRESSION
value() {
	"$COREWALK" --format tsv "$core" print "$1" | awk -F '\t' 'NR == 2 { print $4 }'
}

# spoil EXPRESSION: makes $core a copy of OpenJ9's gencon core in which the four bytes at that address lead nowhere.
spoil() {
	local address kind offset low size
	need core stored gencon core
	address=$(value "$1")
	cp --sparse=always "$core" spoilt
	chmod u+w spoilt
	core=spoilt
	while read -r kind offset low _ size _; do
		if [ "$kind" = LOAD ] && ((address >= low && address - low < size)); then
			printf '\x08\0\0\x70' | dd of=spoilt bs=1 seek=$((offset + address - low)) conv=notrunc status=none
			return
		fi
	done < <(readelf -lW spoilt)
	fail "the core does not hold $1"
}
