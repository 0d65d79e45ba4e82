/* Class files, rebuilt from what a VM keeps of a loaded class. */
#ifndef CW_VM_CLASSFILE_CLASS_FILE_H
#define CW_VM_CLASSFILE_CLASS_FILE_H

#include "vm/anatomy.h"

/* What the file lacks or guesses because the VM does not keep it. Each is a count. */
struct cw_class_losses {
	unsigned stack_maps;	    /* methods that need one to pass the verifier */
	unsigned inner_classes;	    /* whose modifiers and outer class are guessed from their names */
	unsigned patched_constants; /* strings that stand for live objects */
};

/* Starts as `{0}`. */
struct cw_rebuilt_class {
	struct cw_text bytes;
	const char *name; /* as in the file: with slashes, and for a hidden class without the VM's suffix */
	unsigned major_version, field_count, method_count;
	struct cw_class_losses losses;
	/* The parts that could not be read, and are left out. A method whose code is among them only throws. */
	struct cw_damage_log damage;
	struct cw_arena arena;
};

/* False, with the reason, if no file can be made. The caller releases `rebuilt` either way. */
bool cw_class_rebuild(struct cw_runtime *runtime, const struct cw_class *class, struct cw_rebuilt_class *rebuilt,
		      struct cw_error *error);
void cw_rebuilt_class_deinit(struct cw_rebuilt_class *rebuilt);

#endif
