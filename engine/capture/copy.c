#include "capture/copy.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/scope.h"

/* A batch is one call of the kernel. It fills a huge page, and has fewer runs than IOV_MAX. */
enum { BATCH_BYTES = 2 << 20, BLOCK_BYTES = 4096, MOST_RUNS = BATCH_BYTES / BLOCK_BYTES };

bool cw_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t length = pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
		if (length < 0 && errno != EINTR)
			return false;
		done += CW_MAX(length, 0);
	}
	return true;
}

static uint8_t *slot(const struct cw_copier *copier, size_t index)
{
	return copier->stage + index * BATCH_BYTES;
}

static void fill_slot(void *context, unsigned worker, size_t index)
{
	(void)worker;
	const struct cw_copier *copier = context;
	for (size_t at = 0; at < BATCH_BYTES; at += BLOCK_BYTES)
		slot(copier, index)[at] = 0;
	cw_job_advance(copier->job, 1);
}

void cw_copier_prepare(struct cw_copier *copier, uint64_t spare_bytes)
{
	copier->memory = cw_proc_open(copier->process->witness, "mem");

	void *stage = NULL;
	copier->slot_count = copier->workers + spare_bytes / BATCH_BYTES;
	if (posix_memalign(&stage, BATCH_BYTES, copier->slot_count * BATCH_BYTES) != 0) {
		copier->slot_count = copier->workers;
		copier->stage = cw_alloc(copier->slot_count, BATCH_BYTES);
		return;
	}

	copier->stage = stage;
	madvise(stage, copier->slot_count * BATCH_BYTES, MADV_HUGEPAGE);
	cw_job_stage(copier->job, "preparing", copier->slot_count);
	cw_parallel(copier->workers, copier->slot_count, fill_slot, copier, copier->job);
}

static void form_batches(struct cw_copier *copier, const struct cw_live_pages *pages)
{
	uint64_t room = 0;
	CW_EACH (run, &pages->wanted) {
		for (uint64_t low = run->low, size; low < run->high; low += size, room -= size) {
			if (!room) {
				CW_PUSH(&copier->batches, copier->runs.count);
				room = BATCH_BYTES;
			}
			size = CW_MIN(run->high - low, room);
			CW_PUSH(&copier->runs, (struct cw_page_run){low, low + size, run->mapping});
		}
	}
	CW_PUSH(&copier->batches, copier->runs.count);
}

/* The core will say that the mapping's saved part ends there, so that nothing unread passes for zeroes. */
static void end_mapping_at(struct cw_live_mapping *mapping, uint64_t addr)
{
	uint64_t saved = mapping->saved;
	while (addr - mapping->low < saved &&
	       !atomic_compare_exchange_weak(&mapping->saved, &saved, addr - mapping->low))
		continue;
}

/* Slower, but it also reads what the process has made inaccessible. */
static void read_by_file(struct cw_copier *copier, const struct cw_page_run *run, uint8_t *out)
{
	uint64_t size = run->high - run->low, done = 0;
	ssize_t length = 1;
	while (done < size && (length = pread(copier->memory, out + done, size - done, (off_t)(run->low + done))) > 0)
		done += length;

	if (length == 0)
		copier->process_has_ended = true;
	if (done < size) {
		memset(out + done, 0, size - done);
		end_mapping_at(run->mapping, run->low + done);
	}
}

static void read_batch(struct cw_copier *copier, size_t batch, uint8_t *out)
{
	const struct cw_page_run *runs = &copier->runs.items[copier->batches.items[batch]];
	size_t count = copier->batches.items[batch + 1] - copier->batches.items[batch];
	struct iovec places[MOST_RUNS] = {0};
	for (size_t i = 0; i < count; i++)
		places[i] = (struct iovec){(void *)(uintptr_t)runs[i].low, runs[i].high - runs[i].low};

	ssize_t length =
		process_vm_readv(copier->process->witness, &(struct iovec){out, BATCH_BYTES}, 1, places, count, 0);
	size_t at = 0;
	for (size_t i = 0; i < count; at += places[i++].iov_len)
		if (length < 0 || at + places[i].iov_len > (size_t)length)
			read_by_file(copier, &runs[i], out + at);
}

static bool is_zero_block(const uint8_t *bytes)
{
	static const uint8_t zeroes[BLOCK_BYTES];
	return memcmp(bytes, zeroes, BLOCK_BYTES) == 0;
}

static void write_run(struct cw_copier *copier, const struct cw_page_run *run, const uint8_t *bytes)
{
	uint64_t size = run->high - run->low, offset = run->mapping->core_offset + (run->low - run->mapping->low);
	for (uint64_t first = 0, end; first < size && !copier->write_problem; first = end + BLOCK_BYTES) {
		for (end = first; end < size && !is_zero_block(bytes + end);)
			end += BLOCK_BYTES;
		if (!cw_write_at(copier->core, bytes + first, end - first, offset + first))
			copier->write_problem = errno;
	}
}

static void write_batch(struct cw_copier *copier, size_t batch, const uint8_t *bytes)
{
	for (size_t i = copier->batches.items[batch]; i < copier->batches.items[batch + 1]; i++) {
		const struct cw_page_run *run = &copier->runs.items[i];
		write_run(copier, run, bytes);
		bytes += run->high - run->low;
	}
}

static size_t count_waiting_batches(const struct cw_copier *copier)
{
	return CW_MIN(copier->batches.count - 1, copier->slot_count - copier->workers);
}

static void take_batch(void *context, unsigned worker, size_t batch)
{
	struct cw_copier *copier = context;

	bool can_wait = batch < count_waiting_batches(copier);
	uint8_t *bytes = slot(copier, can_wait ? copier->workers + batch : worker);
	if (copier->write_problem || copier->process_has_ended)
		return;

	read_batch(copier, batch, bytes);
	if (!can_wait)
		write_batch(copier, batch, bytes);
	cw_job_advance(copier->job, 1);
}

void cw_copier_read(struct cw_copier *copier, const struct cw_live_pages *pages)
{
	form_batches(copier, pages);
	cw_job_stage(copier->job, "copying, with the process paused", copier->batches.count - 1);
	cw_parallel(copier->workers, copier->batches.count - 1, take_batch, copier, copier->job);
}

static void write_waiting_batch(void *context, unsigned worker, size_t batch)
{
	(void)worker;
	struct cw_copier *copier = context;
	uint8_t *bytes = slot(copier, copier->workers + batch);
	write_batch(copier, batch, bytes);

	/* The page cache can have this memory for the next batch. */
	madvise(bytes, BATCH_BYTES, MADV_DONTNEED);
	cw_job_advance(copier->job, 1);
}

void cw_copier_finish(struct cw_copier *copier)
{
	cw_job_stage(copier->job, "writing the core", count_waiting_batches(copier));
	cw_parallel(copier->workers, count_waiting_batches(copier), write_waiting_batch, copier, copier->job);
}

void cw_copier_deinit(struct cw_copier *copier)
{
	if (copier->stage && copier->memory >= 0)
		close(copier->memory);
	free(copier->stage);
	CW_VECTOR_DEINIT(&copier->runs);
	CW_VECTOR_DEINIT(&copier->batches);
}
