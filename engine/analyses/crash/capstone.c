#include "analyses/crash/capstone.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <pthread.h>

#define DECLARE(name) __typeof__(name) *(name);

static struct {
	CW_CAPSTONE_FUNCTIONS(DECLARE)
} library;
static struct cw_error load_error;
/* The library fills in its own tables on first use, with no lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct cw_capstone {
	csh handle;
	cs_insn *instruction;
};

static void *find(void *handle, const char *name)
{
	void *symbol = dlsym(handle, name);
	if (!symbol)
		cw_error_set(&load_error, CW_FAILED, "this Capstone library lacks %s", name);
	return symbol;
}

/* Each major version lays out cs_insn in its own way, so only the one of the headers will do. */
static void load(void)
{
	char name[32];
	snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);

	void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	if (!handle) {
		cw_error_set(&load_error, CW_FAILED, "disassembling needs Capstone's library: %s", dlerror());
		return;
	}

#define FIND(name) library.name = find(handle, #name);
	CW_CAPSTONE_FUNCTIONS(FIND)
}

struct cw_capstone *cw_capstone_open(const struct cw_processor *processor, struct cw_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load);
	if (load_error.status) {
		cw_error_set(error, load_error.status, "%s", load_error.message);
		return NULL;
	}

	struct cw_capstone *capstone = cw_alloc(1, sizeof *capstone);
	pthread_mutex_lock(&lock);
	if (library.cs_open(processor->code.capstone_arch, processor->code.capstone_mode, &capstone->handle) ==
	    CS_ERR_OK)
		capstone->instruction = library.cs_malloc(capstone->handle);
	pthread_mutex_unlock(&lock);
	if (capstone->instruction)
		return capstone;

	cw_capstone_close(capstone);
	cw_error_set(error, CW_FAILED, "this Capstone library was built without the dump's processor");
	return NULL;
}

void cw_capstone_close(struct cw_capstone *capstone)
{
	if (capstone && capstone->instruction)
		library.cs_free(capstone->instruction, 1);
	if (capstone && capstone->handle)
		library.cs_close(&capstone->handle);
	free(capstone);
}

struct cw_spelling cw_capstone_spell(struct cw_capstone *capstone, const uint8_t *bytes, size_t size, uint64_t addr)
{
	cs_insn *instruction = capstone->instruction;

	pthread_mutex_lock(&lock);
	bool is_known = library.cs_disasm_iter(capstone->handle, &bytes, &size, &addr, instruction);
	pthread_mutex_unlock(&lock);

	if (!is_known)
		return (struct cw_spelling){0};
	return (struct cw_spelling){instruction->size, instruction->mnemonic, instruction->op_str};
}
