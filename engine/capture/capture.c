#include "capture/capture.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/files.h"
#include "base/flat.h"
#include "base/scope.h"
#include "capture/copy.h"
#include "capture/core_file.h"

struct capture {
	const struct cw_capture_request *request;
	struct cw_capture_report *report;
	struct cw_job *job;
	struct cw_error *error;

	struct cw_process process;
	struct cw_new_file file;
	struct cw_live_mappings mappings;
	struct cw_live_pages pages;
	struct cw_core_file core;
	struct cw_copier copier;
	bool is_copied;
};

static int descriptor_of(const struct capture *capture)
{
	return fileno(capture->file.stream);
}

static bool cannot_write(const struct capture *capture, int problem)
{
	return cw_error_set(capture->error, CW_FAILED, "cannot write %s: %s", capture->request->path,
			    strerror(problem));
}

static bool has_ended(const struct capture *capture)
{
	return cw_error_set(capture->error, CW_FAILED, "process %d ended during the capture", capture->process.pid);
}

static bool is_in_memory(const struct statfs *disk)
{
	return (uint32_t)disk->f_type == TMPFS_MAGIC || (uint32_t)disk->f_type == RAMFS_MAGIC;
}

/* A disk that we filled would harm the process too, and so would memory that we took from it. */
static bool check_room(const struct capture *capture, uint64_t bytes)
{
	struct statfs disk;
	if (fstatfs(descriptor_of(capture), &disk) != 0)
		return cannot_write(capture, errno);

	/* Some file systems give no size at all. */
	uint64_t room = disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_bsize : UINT64_MAX;
	bool is_memory_short = is_in_memory(&disk) && cw_available_memory() < room;
	if (is_memory_short)
		room = cw_available_memory();
	if (bytes <= room)
		return true;

	return cw_error_set(capture->error, CW_FAILED,
			    "the core may take %s, but the %s that would hold %s has only %s free",
			    cw_figure_bytes(bytes).text, is_memory_short ? "memory" : "disk", capture->request->path,
			    cw_figure_bytes(room).text);
}

/* All that can be done while the process still runs. */
static bool prepare(struct capture *capture)
{
	const struct cw_capture_request *request = capture->request;
	CW_SCOPED(cw_live_mappings_deinit) struct cw_live_mappings forecast = {0};
	if (!cw_process_init(&capture->process, request->pid, capture->error) ||
	    !cw_live_mappings_read(&forecast, &capture->process, request->saves_all_files, capture->error) ||
	    !cw_new_file_open(&capture->file, request->path, request->may_replace, capture->error) ||
	    !check_room(capture, forecast.expected_bytes))
		return false;

	/* A little more, for what it touches meanwhile; and never so much that it could run short. */
	uint64_t wanted = forecast.expected_bytes + forecast.expected_bytes / 32 + (4 << 20);
	uint64_t available = cw_available_memory();
	capture->copier = (struct cw_copier){&capture->process, descriptor_of(capture), request->workers, capture->job};
	cw_copier_prepare(&capture->copier, CW_MIN(wanted, available / 3));
	return cw_job_goes_on(capture->job, capture->error);
}

/* The thread that we have asked so far may have ended. */
static bool choose_witness(struct capture *capture, const struct cw_pause *pause)
{
	pid_t witness = 0;
	CW_EACH (thread, &pause->threads) {
		bool is_held = thread->state == CW_TASK_STOPPED || thread->state == CW_TASK_STUCK;
		if (is_held && (!witness || thread->id == capture->process.pid))
			witness = thread->id;
		capture->report->threads += is_held;
	}

	capture->process.witness = witness;
	return witness || has_ended(capture);
}

static bool take_state(struct capture *capture, const struct cw_pause *pause)
{
	if (!choose_witness(capture, pause) ||
	    !cw_live_mappings_read(&capture->mappings, &capture->process, capture->request->saves_all_files,
				   capture->error))
		return false;
	cw_live_pages_find(&capture->pages, &capture->process, &capture->mappings);

	capture->core = (struct cw_core_file){&capture->process, &capture->mappings};
	size_t with_registers = cw_core_file_take_notes(&capture->core, pause, &capture->pages);
	capture->report->unstopped_threads =
		capture->report->threads - CW_MIN(with_registers, capture->report->threads);
	cw_core_file_lay_out(&capture->core);
	if (ftruncate(descriptor_of(capture), (off_t)capture->core.size) != 0)
		return cannot_write(capture, errno);

	cw_copier_read(&capture->copier, &capture->pages);

	/* Only SIGKILL can have ended it, and then some of what we read may be missing. */
	struct cw_task_state state = cw_task_state(capture->process.pid, capture->process.witness);
	bool is_still_held = state.state == 't' || state.state == 'D';
	return (is_still_held && !capture->copier.process_has_ended) || has_ended(capture);
}

static void *copy_during_pause(void *argument)
{
	struct capture *capture = argument;
	struct cw_pause pause = {0};

	cw_job_stage(capture->job, "pausing the process", 0);
	capture->is_copied =
		cw_pause_begin(&pause, &capture->process, capture->job, capture->error) && take_state(capture, &pause);
	cw_pause_end(&pause);
	capture->report->pause_nanoseconds = pause.nanoseconds;
	return NULL;
}

static bool copy_on_own_thread(struct capture *capture)
{
	pthread_t tracer;
	int problem = cw_start_thread(&tracer, NULL, copy_during_pause, capture);
	if (problem)
		return cw_error_set(capture->error, CW_FAILED, "cannot start a thread: %s", strerror(problem));

	pthread_join(tracer, NULL);
	return capture->is_copied && cw_job_goes_on(capture->job, capture->error);
}

static void fill_report(const struct capture *capture)
{
	enum { STAT_BLOCK_BYTES = 512 };
	struct cw_capture_report *report = capture->report;
	struct stat status;

	report->pid = capture->process.pid;
	memcpy(report->name, capture->process.state.name, sizeof report->name);
	report->resident_bytes = capture->mappings.resident;
	report->omitted_file_bytes = capture->mappings.omitted_file_bytes;
	if (fstat(descriptor_of(capture), &status) == 0)
		report->disk_bytes = (uint64_t)status.st_blocks * STAT_BLOCK_BYTES;

	/* The process itself cannot read what it has mapped past the end of a file. */
	CW_EACH (mapping, &capture->mappings.list)
		if (mapping->saving == CW_SAVE_TOUCHED)
			report->unreadable_bytes += mapping->high - mapping->low - mapping->saved;
}

static bool finish(struct capture *capture)
{
	cw_copier_finish(&capture->copier);
	if (capture->copier.write_problem)
		return cannot_write(capture, capture->copier.write_problem);
	if (!cw_job_goes_on(capture->job, capture->error))
		return false;

	/* A file system with no nameless files is likely a server's, which tells of a full disk only when asked. */
	bool may_fail_late = capture->file.scratch_path;
	if (!cw_core_file_write_headers(&capture->core, descriptor_of(capture)) ||
	    (may_fail_late && fdatasync(descriptor_of(capture)) != 0))
		return cannot_write(capture, errno);

	fill_report(capture);
	return cw_new_file_commit(&capture->file, capture->error);
}

bool cw_capture(const struct cw_capture_request *request, struct cw_capture_report *report, struct cw_job *job,
		struct cw_error *error)
{
	struct capture capture = {request, report, job, error};
	*report = (struct cw_capture_report){0};
	bool is_written = prepare(&capture) && copy_on_own_thread(&capture) && finish(&capture);

	cw_copier_deinit(&capture.copier);
	cw_text_deinit(&capture.core.notes);
	cw_live_pages_deinit(&capture.pages);
	cw_live_mappings_deinit(&capture.mappings);
	cw_new_file_abandon(&capture.file);
	cw_process_deinit(&capture.process);
	return is_written;
}
