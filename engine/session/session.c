#include "session/session.h"

#include <sys/resource.h>

#include "base/limits.h"
#include "base/scope.h"
#include "dump/kinds.h"
#include "dump/open.h"
#include "heapfile/hprof/hprof.h"
#include "heapfile/phd/phd.h"
#include "hotspot/cds.h"
#include "native/modules.h"
#include "native/native.h"
#include "openj9/openj9.h"
#include "session/baseline.h"
#include "vm/runtime_ops.h"

static bool set_workers(struct cw_settings *settings, const char *value, struct cw_error *error)
{
	uint64_t count;
	if (!cw_parse_count(value, &count) || count < 1 || count > CW_LIMIT_WORKERS)
		return cw_error_set(error, CW_USAGE, "--jobs takes a number from 1 to %d, not %s", CW_LIMIT_WORKERS,
				    value);

	settings->workers = (unsigned)count;
	return true;
}

bool cw_settings_set(struct cw_settings *settings, const char *name, const char *value, struct cw_error *error)
{
	if (strcmp(name, "jobs") == 0)
		return set_workers(settings, value, error);

	if (strcmp(name, "sysroot") == 0)
		settings->sysroot = value;
	else if (strcmp(name, "types") == 0)
		settings->types = value;
	else if (strcmp(name, "libjvm") == 0)
		settings->libjvm = value;
	else if (strcmp(name, "member") == 0)
		settings->member = value;
	else if (strcmp(name, "layout") == 0)
		settings->layout = value;
	else if (strcmp(name, "debuginfod") == 0)
		settings->debuginfod = strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0;
	else
		return cw_error_set(error, CW_USAGE, "no setting named %s", name);
	return true;
}

/* Each thread's stack counts in full against `ulimit -d`, and must leave room for what cannot go to disk. */
static unsigned usual_workers(void)
{
	enum { LIMIT_FOR_EACH_THREAD = 64 << 20 };
	struct rlimit data = {RLIM_INFINITY};
	getrlimit(RLIMIT_DATA, &data);

	rlim_t affordable = 1 + data.rlim_cur / LIMIT_FOR_EACH_THREAD;
	return CW_MIN(cw_processor_count(), affordable);
}

static void adopt_settings(struct cw_session *session, const struct cw_settings *given)
{
	struct cw_settings *own = &session->settings;
	*own = *given;
	const char **texts[] = {&own->sysroot, &own->types, &own->libjvm, &own->member, &own->layout};
	for (size_t i = 0; i < CW_COUNT(texts); i++)
		if (*texts[i])
			*texts[i] = cw_arena_copy(&session->arena, *texts[i]);
	if (!own->workers)
		own->workers = usual_workers();
}

/* Leaves the native runtime in place, with the reason, if no VM can be read. */
static void attach_vm(struct cw_runtime *runtime, struct cw_job *job)
{
	cw_attach_vm *const attachers[] = {cw_hotspot_attach, cw_openj9_attach};
	struct cw_text *reason = &runtime->no_vm_reason;
	CW_SCOPED(cw_text_deinit) struct cw_text looked_for = {0};

	for (size_t i = 0; i < CW_COUNT(attachers) && !runtime->vm_is_lost; i++) {
		struct cw_error why = {0};

		enum cw_attach outcome = attachers[i](runtime, job, &why);
		if (outcome == CW_ATTACH_DONE)
			return;

		runtime->vm_is_lost = outcome == CW_ATTACH_LOST;
		if (runtime->vm_is_lost)
			cw_text_add(reason, why.message);
		else
			cw_text_printf(&looked_for, "%s%s", looked_for.length ? "; " : "", why.message);
	}

	if (!runtime->vm_is_lost)
		cw_text_printf(reason, "no JVM was found in this core (%s)", cw_text_string(&looked_for));
}

static bool attach_memory(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	cw_native_attach(runtime);
	attach_vm(runtime, job);
	cw_runtime_settle(runtime);

	/* Without its layout, an archive has nothing to show. */
	return runtime->dump->is_core || !runtime->vm_is_lost ||
	       cw_error_set(error, CW_FAILED, "%s", runtime->no_vm_reason.bytes);
}

/* NULL for a dump of memory. */
static const struct cw_heap_format *heap_format_of(const struct cw_dump *dump)
{
	if (cw_dump_kind(dump) == CW_FILE_PHD)
		return &cw_phd_format;
	return cw_dump_kind(dump) == CW_FILE_HPROF ? &cw_hprof_format : NULL;
}

struct cw_session *cw_session_open(const char *path, const struct cw_settings *settings, struct cw_job *job,
				   struct cw_error *error)
{
	if (settings->debuginfod && !cw_can_download_debug_files(error))
		return NULL;
	struct cw_session *session = cw_alloc(1, sizeof *session);
	adopt_settings(session, settings);
	path = cw_arena_copy(&session->arena, path);
	session->dump = cw_hotspot_is_archive(path)
				? cw_dump_open_plain(path, CW_HS_ARCHIVE_BASE, &session->settings, error)
				: cw_dump_open(path, &session->settings, job, error);
	if (!session->dump) {
		cw_close(session);
		return NULL;
	}

	struct cw_runtime *runtime = &session->runtime;
	cw_runtime_init(runtime, session->dump, session->settings.workers);
	const struct cw_heap_format *format = heap_format_of(session->dump);
	bool is_usable = format ? cw_heap_file_attach(runtime, format, error) : attach_memory(runtime, job, error);
	session->model = runtime->model;
	if (!is_usable || !cw_job_goes_on(job, error)) {
		cw_close(session);
		return NULL;
	}
	return session;
}

struct cw_session *cw_open(const char *path, const char *const *settings, struct cw_error *error)
{
	struct cw_settings chosen = {0};
	const char *baseline = NULL;
	for (; settings && settings[0]; settings += 2) {
		if (!settings[1]) {
			cw_error_set(error, CW_USAGE, "the setting %s has no value", settings[0]);
			return NULL;
		}
		if (strcmp(settings[0], "baseline") == 0)
			baseline = settings[1];
		else if (!cw_settings_set(&chosen, settings[0], settings[1], error))
			return NULL;
	}

	struct cw_session *session = cw_session_open(path, &chosen, NULL, error);
	if (session && baseline && !cw_session_set_baseline(session, baseline, error)) {
		cw_close(session);
		return NULL;
	}
	return session;
}

void cw_close(struct cw_session *session)
{
	if (!session)
		return;
	if (session->dump) {
		cw_runtime_deinit(&session->runtime);
		cw_dump_close(session->dump);
	}
	cw_arena_deinit(&session->arena);
	free(session);
}

struct cw_model *cw_session_model(struct cw_session *session)
{
	return session->model;
}

struct cw_runtime *cw_session_runtime(struct cw_session *session)
{
	return &session->runtime;
}

bool cw_read_memory(struct cw_session *session, uint64_t addr, void *out, size_t size, struct cw_fault *fault)
{
	*fault = (struct cw_fault){0};
	return cw_read(session->dump, addr, out, size, fault);
}

bool cw_offset_of(struct cw_session *session, const char *structure, const char *field, uint64_t *offset,
		  struct cw_fault *fault)
{
	*fault = (struct cw_fault){0};
	const struct cw_type *type = cw_types_search(session->runtime.types, structure, NULL);
	if (!type)
		return cw_fail(fault, CW_FAULT_NO_TYPE, 0, structure);
	const struct cw_field *member = cw_type_search_field(type, field, NULL);
	if (!member || member->is_static)
		return cw_fail(fault, CW_FAULT_NO_FIELD, 0, field);
	*offset = member->offset;
	return true;
}
