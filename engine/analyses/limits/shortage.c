/* Weighs each thrown error against the state that the process is in now: many a healthy one has survived an error. */
#include "analyses/limits/weighing.h"
#include "base/scope.h"

static enum cw_error_fate fate_of(struct cw_namer *namer, const struct cw_limit_error *error)
{
	/* A local has a name only while it is in scope. */
	const struct cw_holder_name *holder = cw_holder_of(namer, error->addr);
	bool may_be_left_over = holder->kind == CW_HELD_BY_FRAME && !strchr(holder->on_any_thread, '`');
	if (holder->kind != CW_HELD_BY_NOTHING && !may_be_left_over)
		return CW_ERROR_KEPT;
	if (error->printed_trace)
		return CW_ERROR_PRINTED;
	return may_be_left_over ? CW_ERROR_IN_FRAME : CW_ERROR_DROPPED;
}

/* NULL if there is no sign that it ended one, or is about to. */
static const char *ended_thread(struct cw_shortages *shortages, const struct cw_limit_error *error)
{
	struct cw_model *model = shortages->runtime->model;
	const struct cw_holder_name *holder = cw_holder_of(shortages->namer, error->addr);
	if (holder->kind == CW_HELD_BY_FRAME && holder->thread && cw_thread_is_dying(model, holder->thread))
		return holder->thread->name;
	return cw_thread_ended_by(model, error, &shortages->arena);
}

/* Takes the most telling error of the shortage's kind, if there is any. */
static void choose_error(struct cw_shortages *shortages, const struct cw_limit_errors *errors,
			 struct cw_shortage *shortage)
{
	enum { MOST_SEARCHES_FOR_A_THREAD = 100 };
	struct cw_model *model = shortages->runtime->model;
	const struct cw_limit_error *chosen = NULL;
	unsigned searches = 0;

	CW_EACH (error, &errors->list) {
		if (error->lack != shortage->lack || !cw_shortages_namer(shortages))
			continue;

		enum cw_error_fate fate = fate_of(shortages->namer, error);
		if (fate > CW_ERROR_DROPPED && searches++ < MOST_SEARCHES_FOR_A_THREAD)
			shortage->thread_name = ended_thread(shortages, error);
		fate = shortage->thread_name ? CW_ERROR_ENDED_THREAD : fate;
		if (fate > shortage->fate) {
			shortage->fate = fate;
			chosen = error;
		}
		if (fate == CW_ERROR_ENDED_THREAD)
			break;
	}

	struct cw_object object;
	if (!chosen || !cw_object_at(model, chosen->addr, &object, CW_IGNORE_FAULT))
		return;
	cw_throwable_chain_read(model, &object, &shortage->error);
	shortage->frames = shortage->error.list.items[0].frames.items;
	shortage->frame_count = shortage->error.list.items[0].frames.count;
	if (shortage->fate == CW_ERROR_KEPT)
		shortage->keeper = cw_holder_of(shortages->namer, chosen->addr)->words;

	/* The trace of an overflow is always cut off. */
	if (shortage->fate == CW_ERROR_PRINTED && shortage->lack != CW_LACK_STACK &&
	    cw_trace_outlived_thread(model, shortage->frames, shortage->frame_count, shortages->job))
		shortage->fate = CW_ERROR_OUTLIVED_THREAD;
}

/* Two lacks that are one to the user. */
static enum cw_lack family_of(enum cw_lack lack)
{
	if (lack == CW_LACK_GC_TIME)
		return CW_LACK_HEAP;
	return lack == CW_LACK_CLASS_SPACE ? CW_LACK_METASPACE : lack;
}

/* The less an error tells, the fuller the resource must be. */
static unsigned scarce_percent(enum cw_lack lack, enum cw_error_fate fate)
{
	/* Up to JDK 21, counting any error makes errors of Metaspace out of spares (utilities/exceptions.cpp). */
	enum { SURELY_FULL = 95 };
	if (family_of(lack) == CW_LACK_METASPACE && fate == CW_ERROR_DROPPED)
		return SURELY_FULL;

	static const unsigned percents[] = {
		[CW_ERROR_UNSEEN] = 90,	      [CW_ERROR_DROPPED] = 75, [CW_ERROR_IN_FRAME] = 60,
		[CW_ERROR_PRINTED] = 60,      [CW_ERROR_KEPT] = 50,    [CW_ERROR_OUTLIVED_THREAD] = 50,
		[CW_ERROR_ENDED_THREAD] = 50,
	};
	return percents[fate];
}

/* HotSpot throws its spares for these. They are old objects, which linger long after the program has dropped them. */
static bool has_spare_errors(enum cw_lack lack)
{
	return family_of(lack) == CW_LACK_HEAP || family_of(lack) == CW_LACK_METASPACE;
}

/* The JDK says "Cannot reserve 1048576 bytes of ...", and Netty "failed to allocate 1048576 byte(s) of ...". */
static void weigh_direct_request(struct cw_shortage *shortage)
{
	const char *message = shortage->error.list.count ? shortage->error.list.items[0].message : NULL;
	const char *number = strpbrk(cw_or_empty(message), "0123456789");
	shortage->refused.bytes = number ? strtoull(number, NULL, 10) : 0;
	shortage->is_one_request = shortage->gauge.limit && shortage->refused.bytes > shortage->gauge.limit / 2;
}

/* Sets the sign. False if it is no cause for alarm. */
static bool judge(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	enum cw_error_fate fate = shortage->fate;
	shortage->sign = CW_SIGN_THROWN;
	if (shortage->lack == CW_LACK_THREADS || shortage->lack == CW_LACK_NATIVE_MEMORY)
		return fate != CW_ERROR_UNSEEN;

	unsigned percent = scarce_percent(shortage->lack, fate);
	struct cw_gauge lasting = {cw_weigh_shortage(shortages, shortage, percent), shortage->gauge.limit};
	if (cw_gauge_reaches(lasting, percent)) {
		shortage->sign = fate == CW_ERROR_UNSEEN ? CW_SIGN_AT_LIMIT : CW_SIGN_THROWN;
		return true;
	}

	if (shortage->lack == CW_LACK_DIRECT_MEMORY || shortage->lack == CW_LACK_NETTY_MEMORY)
		weigh_direct_request(shortage);

	/* With no gauge, nothing says that the shortage is over. A stack, or one request, leaves no lasting state. */
	bool is_unmeasured = has_spare_errors(shortage->lack) && !(lasting.limit && shortage->gauge.used);
	if (!is_unmeasured)
		shortage->sign = CW_SIGN_EARLIER;
	return fate >= (has_spare_errors(shortage->lack) ? CW_ERROR_KEPT : CW_ERROR_IN_FRAME);
}

static void release(struct cw_shortage *shortage)
{
	cw_throwable_chain_deinit(&shortage->error);
	cw_holder_tally_deinit(&shortage->buffers.tally);
}

static bool tells_more(const struct cw_shortage *one, const struct cw_shortage *other)
{
	if (one->sign != other->sign)
		return one->sign < other->sign;
	if (one->fate != other->fate)
		return one->fate > other->fate;
	return one->error.list.count > other->error.list.count;
}

static int by_strength(const void *first, const void *second)
{
	const struct cw_shortage *a = first, *b = second;
	return tells_more(a, b) ? -1 : tells_more(b, a) ? 1 : CW_ORDER(a->lack, b->lack);
}

static void add(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	CW_EACH (listed, &shortages->list) {
		if (family_of(listed->lack) != family_of(shortage->lack))
			continue;

		bool replaces = tells_more(shortage, listed);
		release(replaces ? listed : shortage);
		if (replaces)
			*listed = *shortage;
		return;
	}
	CW_PUSH(&shortages->list, *shortage);
}

/* A dump with no values says neither what is alive nor what the limits are. It is mostly written for a full heap. */
static void add_from_bare_errors(struct cw_shortages *shortages, const struct cw_limit_errors *errors)
{
	struct cw_shortage shortage = {.lack = CW_LACK_HEAP, .sign = CW_SIGN_RECORDED, .is_inferred = true};
	if (!errors->list.count)
		return;
	cw_weigh_shortage(shortages, &shortage, 0);
	add(shortages, &shortage);
}

/* Whether the VM has thrown spare errors, and no error of another kind accounts for that (see scarce_percent). */
static bool has_unexplained_spares(const struct cw_limit_errors *errors)
{
	CW_EACH (error, &errors->list)
		if (!has_spare_errors(error->lack) && error->lack != CW_LACK_STACK)
			return false;
	return errors->lacks_spares;
}

static void search(struct cw_shortages *shortages)
{
	struct cw_limit_errors errors = {0};
	const struct cw_inventory *inventory = cw_shortages_inventory(shortages);
	if (inventory)
		cw_find_limit_errors(inventory, &errors, shortages->damage, shortages->job, NULL);

	bool has_values = cw_model_has_values(shortages->runtime->model);
	if (!has_values)
		add_from_bare_errors(shortages, &errors);

	for (enum cw_lack lack = CW_LACK_HEAP; has_values && lack < CW_LACK_COUNT; lack++) {
		struct cw_shortage shortage = {.lack = lack};
		choose_error(shortages, &errors, &shortage);
		if (!shortage.fate && has_spare_errors(lack) && has_unexplained_spares(&errors))
			shortage.fate = CW_ERROR_DROPPED;

		bool is_worth_judging = lack != CW_LACK_GC_TIME || shortage.error.list.count;
		if (is_worth_judging && judge(shortages, &shortage))
			add(shortages, &shortage);
		else
			release(&shortage);
	}

	cw_sort(shortages->list.items, shortages->list.count, sizeof *shortages->list.items, by_strength);
	CW_VECTOR_DEINIT(&errors.list);
}

void cw_find_shortages(struct cw_shortages *shortages)
{
	struct cw_shortage recorded;
	shortages->gauges = cw_read_gauges(shortages->runtime);
	if (cw_find_recorded_shortage(shortages, &recorded))
		add(shortages, &recorded);
	else
		search(shortages);
}

void cw_shortages_deinit(struct cw_shortages *shortages)
{
	CW_EACH (shortage, &shortages->list)
		release(shortage);
	CW_VECTOR_DEINIT(&shortages->list);
	cw_namer_destroy(shortages->namer);
	cw_arena_deinit(&shortages->arena);
}
