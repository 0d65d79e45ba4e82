#include "analyses/graph/kept_answer.h"

#include "analyses/graph/inputs.h"
#include "model/traits.h"

enum { WORDS, TEXTS };
#define NO_TEXT UINT64_MAX

void cw_kept_answer_deinit(struct cw_kept_answer *answer)
{
	cw_kept_index_deinit(&answer->index);
	CW_VECTOR_DEINIT(&answer->words);
	cw_text_deinit(&answer->texts);
}

bool cw_graph_is_costly(const struct cw_inventory *inventory, const struct cw_edges *edges)
{
	enum { MANY_OBJECTS_AND_EDGES = 2000000 };
	return inventory->total.count + cw_estimate_edges(inventory, edges) >= MANY_OBJECTS_AND_EDGES;
}

bool cw_load_answer(struct cw_model *model, const char *name, struct cw_kept_answer *answer, struct cw_job *job)
{
	answer->index.job = job;
	return cw_index_cache_load(cw_model_index_cache(model), name, &answer->index);
}

uint64_t cw_take_word(struct cw_kept_answer *answer)
{
	const uint64_t *words = answer->index.arrays[WORDS].items;
	return words[answer->words_taken++];
}

const char *cw_take_text(struct cw_kept_answer *answer, struct cw_arena *arena)
{
	const char *texts = answer->index.arrays[TEXTS].items;
	uint64_t offset = cw_take_word(answer);
	return offset == NO_TEXT ? NULL : cw_arena_copy(arena, texts + offset);
}

static void take_damage(struct cw_kept_answer *answer, struct cw_damage_log *log, struct cw_arena *arena)
{
	log->count = cw_take_word(answer);
	log->skipped = cw_take_word(answer);
	log->reports.count = cw_take_word(answer);
	log->reports.items = cw_arena_alloc(arena, log->reports.count, sizeof *log->reports.items);

	CW_EACH (report, &log->reports) {
		report->where = cw_take_text(answer, arena);
		report->fault.kind = cw_take_word(answer);
		report->fault.addr = cw_take_word(answer);
		report->fault.what = cw_take_text(answer, arena);
		report->low = cw_take_word(answer);
		report->skipped = cw_take_word(answer);
	}
}

const struct cw_wholeness *cw_take_wholeness(struct cw_kept_answer *answer, struct cw_model *model,
					     struct cw_arena *arena)
{
	struct cw_inventory *inventory = cw_arena_alloc(arena, 1, sizeof *inventory);
	inventory->model = model;
	inventory->total.count = cw_take_word(answer);
	inventory->total.bytes = cw_take_word(answer);
	inventory->collection = cw_take_text(answer, arena);
	inventory->unreliable = cw_take_text(answer, arena);
	inventory->remark = cw_take_text(answer, arena);
	take_damage(answer, &inventory->damage, arena);

	struct cw_wholeness *wholeness = cw_arena_alloc(arena, 1, sizeof *wholeness);
	wholeness->inventory = inventory;
	take_damage(answer, &wholeness->damage, arena);
	return wholeness;
}

void cw_put_word(struct cw_kept_answer *answer, uint64_t word)
{
	CW_PUSH(&answer->words, word);
}

void cw_put_text(struct cw_kept_answer *answer, const char *text)
{
	cw_put_word(answer, text ? answer->texts.length : NO_TEXT);
	if (text)
		cw_text_add_bytes(&answer->texts, text, strlen(text) + 1);
}

static void put_damage(struct cw_kept_answer *answer, const struct cw_damage_log *log)
{
	cw_put_word(answer, log->count);
	cw_put_word(answer, log->skipped);
	cw_put_word(answer, log->reports.count);

	CW_EACH (report, &log->reports) {
		cw_put_text(answer, report->where);
		cw_put_word(answer, report->fault.kind);
		cw_put_word(answer, report->fault.addr);
		cw_put_text(answer, report->fault.what);
		cw_put_word(answer, report->low);
		cw_put_word(answer, report->skipped);
	}
}

void cw_put_wholeness(struct cw_kept_answer *answer, const struct cw_wholeness *wholeness)
{
	const struct cw_inventory *inventory = wholeness->inventory;
	cw_put_word(answer, inventory->total.count);
	cw_put_word(answer, inventory->total.bytes);
	cw_put_text(answer, inventory->collection);
	cw_put_text(answer, inventory->unreliable);
	cw_put_text(answer, inventory->remark);
	put_damage(answer, &inventory->damage);
	put_damage(answer, &wholeness->damage);
}

void cw_keep_answer(struct cw_model *model, const char *name, const struct cw_kept_answer *answer, struct cw_job *job)
{
	struct cw_kept_index kept = {.is_costly = true, .job = job};
	kept.arrays[WORDS] = CW_KEPT_VECTOR(&answer->words);
	kept.arrays[TEXTS] = (struct cw_kept_array){answer->texts.bytes, answer->texts.length};
	cw_index_cache_keep(cw_model_index_cache(model), name, &kept);
}
