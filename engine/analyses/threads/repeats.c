#include "analyses/threads/repeats.h"

#include <stdbool.h>

enum { LONGEST_PERIOD = 200, FEWEST_ROUNDS = 3, FEWEST_FOLDED = 8 };

struct cw_repeat cw_repeat_at(const uint64_t *keys, size_t count)
{
	struct cw_repeat best = {0};

	for (size_t period = 1; period <= LONGEST_PERIOD && period * FEWEST_ROUNDS <= count; period++) {
		/* Several rounds of the best, taken as one, cover no more. */
		if (best.rounds && period % best.period == 0 && period < best.period * best.rounds)
			continue;

		size_t end = period;
		while (end < count && keys[end] == keys[end - period])
			end++;

		size_t rounds = end / period;
		bool is_worth_folding = rounds >= FEWEST_ROUNDS && (rounds - 1) * period >= FEWEST_FOLDED;
		if (is_worth_folding && rounds * period > best.rounds * best.period)
			best = (struct cw_repeat){period, rounds};
	}
	return best;
}
