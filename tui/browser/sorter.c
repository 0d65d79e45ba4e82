/* A cell becomes a key: a few words that compare as the cells should. After that, all columns are sorted alike. */
#include "browser/sorter.h"

#include <endian.h>
#include <string.h>

struct sort_entry {
	uint64_t word; /* of its key, at the depth that it is being sorted by */
	uint32_t key;  /* where in the batch's keys its count of words is, which the words follow */
	uint16_t row;
};

/* Longer texts are told apart by their starts. */
enum { MOST_KEY_WORDS = UINT16_MAX, NUMBER_WORDS = 3 };

/* A column of a query may have integers, reals and texts. The first word puts numbers before texts. */
static size_t write_number_key(const struct cw_cell *cell, uint64_t *words)
{
	const uint64_t sign = UINT64_C(1) << 63;
	double real = 0;
	uint64_t number = cell->number;
	if (cell->kind == CW_CELL_COUNT || cell->kind == CW_CELL_BYTES) {
		number = ~number; /* the largest first */
	} else if (cell->kind == CW_CELL_INTEGER) {
		real = (double)(int64_t)number;
		number ^= sign;
	} else if (cell->kind == CW_CELL_REAL) {
		real = cell->real;
		number = sign;
	}

	uint64_t bits;
	memcpy(&bits, &real, sizeof bits);
	words[0] = 0;
	words[1] = bits & sign ? ~bits : bits | sign;
	words[2] = number;
	return NUMBER_WORDS;
}

static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

/* Each number in the text gets its length before it, so that "pool-9" comes before "pool-10". Returns the end. */
static uint8_t *write_natural(const char *text, const char *end, uint8_t *out)
{
	while (text < end) {
		if (!is_digit(*text)) {
			*out++ = *text++;
			continue;
		}

		size_t length = 1;
		while (text + length < end && is_digit(text[length]))
			length++;

		/* One that starts with a zero is a fraction, or padded, and is in order as it stands. */
		if (*text != '0')
			*out++ = '0' + CW_MIN(length, 9);
		if (*text != '0' && length >= 9)
			*out++ = CW_MIN(length, UINT8_MAX);
		while (length--)
			*out++ = *text++;
	}
	return out;
}

/* No word of it is 0, and the last ends in a zero byte, so no key is the start of another. */
static size_t write_text_key(const char *text, size_t length, uint64_t *words)
{
	uint8_t *bytes = (uint8_t *)words;
	size_t size = write_natural(text, text + length, bytes) - bytes;
	memset(bytes + size, 0, sizeof *words);

	size_t count = size / sizeof *words + 1;
	for (size_t i = 0; i < count; i++)
		words[i] = CW_MAX(be64toh(words[i]), 1);
	return count;
}

void batch_add_row(struct batch_of_rows *batch, uint16_t row, const struct cw_cell *cell)
{
	CW_RESERVE(&batch->entries, 1);
	batch->entries.items[batch->entries.count++] = (struct sort_entry){.key = batch->keys.count, .row = row};
	if (!cell)
		return;

	/* Lengths at most double a text. */
	enum { BYTES_FOR_WORD = sizeof(uint64_t) / 2 };
	bool is_text = cell->kind == CW_CELL_TEXT;
	size_t length = is_text ? strnlen(cell->text, (size_t)(MOST_KEY_WORDS - 1) * BYTES_FOR_WORD) : 0;
	CW_RESERVE(&batch->keys, 1 + NUMBER_WORDS + length / BYTES_FOR_WORD);

	uint64_t *key = batch->keys.items + batch->keys.count;
	key[0] = is_text ? write_text_key(cell->text, length, key + 1) : write_number_key(cell, key + 1);
	batch->keys.count += 1 + key[0];
}

void batch_of_rows_deinit(struct batch_of_rows *batch)
{
	CW_VECTOR_DEINIT(&batch->entries);
	CW_VECTOR_DEINIT(&batch->keys);
}

/* How many words two keys start with alike, of which `known` are known to be. `count` is that of either. */
static size_t count_alike(const uint64_t *a, const uint64_t *b, size_t known, size_t count)
{
	while (known < count && a[known] == b[known])
		known++;
	return known;
}

/* Entries whose keys agree in the first `depth` words. */
struct range {
	struct sort_entry *entries;
	size_t count, depth;
	bool has_words; /* those at `depth` are in the entries */
};
typedef CW_VECTOR(struct range) range_list;

static bool entry_precedes(const struct sort_entry *a, const struct sort_entry *b, const uint64_t *keys, size_t depth)
{
	if (a->word != b->word)
		return a->word < b->word;

	const uint64_t *left = keys + a->key + 1, *right = keys + b->key + 1;
	size_t alike = count_alike(left, right, depth, keys[a->key]);
	return alike < keys[a->key] && left[alike] < right[alike];
}

static void sort_by_insertion(struct range range, const uint64_t *keys)
{
	for (size_t i = 1; i < range.count; i++) {
		struct sort_entry moved = range.entries[i];
		size_t place = i;
		for (; place && entry_precedes(&moved, &range.entries[place - 1], keys, range.depth); place--)
			range.entries[place] = range.entries[place - 1];
		range.entries[place] = moved;
	}
}

/* By eight bits of their words, from bit `shift` up. What is left to sort goes on the list. */
static void deal_out(struct range range, unsigned shift, struct sort_entry *spare, range_list *unsorted)
{
	uint32_t places[UINT8_MAX + 1] = {0};
	for (size_t i = 0; i < range.count; i++)
		places[(uint8_t)(range.entries[i].word >> shift)]++;

	uint32_t start = 0;
	for (size_t digit = 0; digit < CW_COUNT(places); digit++) {
		uint32_t count = places[digit];
		if (count > 1)
			CW_PUSH(unsorted, (struct range){range.entries + start, count, range.depth, true});
		places[digit] = start;
		start += count;
	}

	for (size_t i = 0; i < range.count; i++)
		spare[places[(uint8_t)(range.entries[i].word >> shift)]++] = range.entries[i];
	memcpy(range.entries, spare, range.count * sizeof *spare);
}

/* One step of a radix sort, which starts at the highest bit in which the keys differ. */
static void sort_range(struct range range, const uint64_t *keys, struct sort_entry *spare, range_list *unsorted)
{
	enum { FEW = 24 };
	struct sort_entry *entries = range.entries;
	if (range.depth == keys[entries->key])
		return;
	for (size_t i = 0; i < range.count && !range.has_words; i++)
		entries[i].word = keys[entries[i].key + 1 + range.depth];

	uint64_t differing = 0;
	bool is_rising = true;
	for (size_t i = 1; i < range.count; i++) {
		differing |= entries[i].word ^ entries->word;
		is_rising &= entries[i].word > entries[i - 1].word;
	}

	if (!differing)
		CW_PUSH(unsorted, (struct range){entries, range.count, range.depth + 1});
	else if (!is_rising && range.count <= FEW)
		sort_by_insertion(range, keys);
	else if (!is_rising)
		deal_out(range, CW_MAX(64 - __builtin_clzll(differing) - 8, 0), spare, unsorted);
}

static void sort_batch(struct batch_of_rows *batch)
{
	size_t count = batch->entries.count;
	CW_RESERVE(&batch->entries, count);

	CW_SCOPED_MEMORY range_list unsorted = {0};
	CW_PUSH(&unsorted, (struct range){batch->entries.items, count});
	while (unsorted.count)
		sort_range(unsorted.items[--unsorted.count], batch->keys.items, batch->entries.items + count,
			   &unsorted);
}

/* A run has each of its keys once: a word like this, and then the words that the key before does not share. */
union key_heading {
	struct {
		uint16_t shared_words, own_words;
		uint32_t row_count;
	};
	uint64_t word;
};

/* Returns how many words it took, which are no more than the batch's. */
static size_t pack_keys(const struct batch_of_rows *batch, uint64_t *out)
{
	uint64_t *start = out, *heading_place = out;
	union key_heading heading = {0};
	const uint64_t *last = NULL;

	CW_EACH (entry, &batch->entries) {
		const uint64_t *key = batch->keys.items + entry->key + 1;
		size_t count = batch->keys.items[entry->key], alike = last ? count_alike(key, last, 0, count) : 0;
		if (alike < count) {
			heading = (union key_heading){.shared_words = alike, .own_words = count - alike};
			heading_place = out++;
			while (alike < count)
				*out++ = key[alike++];
			last = key;
		}
		heading.row_count++;
		*heading_place = heading.word;
	}
	return out - start;
}

static bool fill_run(struct batch_of_rows *batch, struct run *run)
{
	if (batch->keys.count) {
		sort_batch(batch);
		CW_RESERVE(&batch->keys, batch->keys.count);
		uint64_t *packed = batch->keys.items + batch->keys.count;
		size_t size = pack_keys(batch, packed) * sizeof *packed;

		run->keys = malloc(size);
		if (!run->keys)
			return false;
		memcpy(run->keys, packed, size);
	}

	run->rows = malloc(batch->entries.count * sizeof *run->rows);
	if (!run->rows)
		return false;
	CW_EACH (entry, &batch->entries)
		run->rows[run->row_count++] = entry->row;
	return true;
}

bool batch_make_run(struct batch_of_rows *batch, struct run *run)
{
	*run = (struct run){0};
	bool is_made = !batch->entries.count || fill_run(batch, run);
	batch->entries.count = batch->keys.count = 0;
	return is_made;
}

void run_deinit(struct run *run)
{
	free(run->rows);
	free(run->keys);
	*run = (struct run){0};
}

/* Where the merge has got to in a run. */
struct head {
	CW_VECTOR(uint64_t) key;
	size_t rows_with_key;
	const uint64_t *next_key;
	const uint16_t *rows, *rows_end;
	uint64_t first_row;
};

struct merge {
	CW_VECTOR(struct head) heads;
	CW_VECTOR(struct head *) heap; /* of those that have rows left, the least on top */
};

static void read_key(struct head *head)
{
	union key_heading heading = {.word = *head->next_key++};
	head->rows_with_key = heading.row_count;
	head->key.count = heading.shared_words;

	CW_RESERVE(&head->key, heading.own_words);
	for (size_t i = 0; i < heading.own_words; i++)
		head->key.items[head->key.count++] = *head->next_key++;
}

CW_HOT bool head_precedes(const struct head *a, const struct head *b)
{
	size_t alike = count_alike(a->key.items, b->key.items, 0, a->key.count);
	return alike < a->key.count ? a->key.items[alike] < b->key.items[alike] : a->first_row < b->first_row;
}

CW_HOT void sift_down(struct merge *merge, size_t place)
{
	struct head **heap = merge->heap.items, *moved = heap[place];
	for (size_t child; (child = 2 * place + 1) < merge->heap.count; place = child) {
		child += child + 1 < merge->heap.count && head_precedes(heap[child + 1], heap[child]);
		if (head_precedes(moved, heap[child]))
			break;
		heap[place] = heap[child];
	}
	heap[place] = moved;
}

struct merge *merge_create(const struct run *runs, size_t count)
{
	struct merge *merge = cw_alloc(1, sizeof *merge);
	for (size_t i = 0; i < count; i++)
		if (runs[i].row_count)
			CW_PUSH(&merge->heads, (struct head){.next_key = runs[i].keys,
							     .rows = runs[i].rows,
							     .rows_end = runs[i].rows + runs[i].row_count,
							     .first_row = (uint64_t)i * BATCH_ROWS});

	CW_EACH (head, &merge->heads) {
		read_key(head);
		CW_PUSH(&merge->heap, head);
	}
	for (size_t place = merge->heap.count / 2; place > 0; place--)
		sift_down(merge, place - 1);
	return merge;
}

bool merge_some(struct merge *merge, row_list *list)
{
	for (size_t enough = list->count + BATCH_ROWS; merge->heap.count && list->count < enough;) {
		struct head *least = merge->heap.items[0];
		for (size_t i = 0; i < least->rows_with_key; i++)
			list->items[list->count++] = least->first_row + *least->rows++;

		if (least->rows < least->rows_end)
			read_key(least);
		else
			merge->heap.items[0] = merge->heap.items[--merge->heap.count];
		sift_down(merge, 0);
	}
	return merge->heap.count;
}

void merge_destroy(struct merge *merge)
{
	if (!merge)
		return;

	CW_EACH (head, &merge->heads)
		CW_VECTOR_DEINIT(&head->key);
	CW_VECTOR_DEINIT(&merge->heads);
	CW_VECTOR_DEINIT(&merge->heap);
	free(merge);
}
