#include "analyses/hprof/output.h"

/* A record starts with its tag, a time that is left 0, and its size: DumperSupport::write_header. */
enum { RECORD_HEAD_SIZE = 1 + 4 + 4 };

/* Past the buffer's end: a number may start there, and be stored as 8 bytes. */
enum { SLACK = 2 * sizeof(uint64_t) };

static void put_text(struct cw_output *out, const char *text)
{
	for (; *text; text++)
		cw_put(out, (uint8_t)*text, 1);
}

void cw_output_init(struct cw_output *out, FILE *stream, uint64_t time)
{
	*out = (struct cw_output){.stream = stream, .buffer = cw_alloc(CW_OUTPUT_BUFFER_SIZE + SLACK, 1)};

	/* VM_HeapDumper::work. The time is in milliseconds. */
	put_text(out, "JAVA PROFILE 1.0.2");
	cw_put(out, '\0', 1);
	cw_put(out, CW_ID_SIZE, 4);
	cw_put(out, time * 1000, 8);
}

void cw_output_deinit(struct cw_output *out)
{
	free(out->buffer);
	cw_name_table_deinit(&out->string_ids);
	cw_arena_deinit(&out->arena);
}

void cw_output_flush(struct cw_output *out)
{
	if (out->is_segment && out->used) {
		uint8_t head[RECORD_HEAD_SIZE + SLACK] = {CW_RECORD_SEGMENT};
		cw_store_number(head + RECORD_HEAD_SIZE - 4, out->used, 4);
		out->bytes_written += fwrite(head, 1, RECORD_HEAD_SIZE, out->stream);
	}
	out->bytes_written += fwrite(out->buffer, 1, out->used, out->stream);
	out->used = 0;
}

/* DumperSupport::end_of_dump. */
void cw_output_finish(struct cw_output *out)
{
	cw_output_flush(out);
	out->is_segment = false;
	cw_start_record(out, CW_RECORD_HEAP_END, 0);
	cw_output_flush(out);
}

void cw_put_numbers(struct cw_output *out, const void *numbers, size_t count, unsigned size)
{
	/* Only amid an entry with a segment to itself, since any other has made room. */
	if (out->used + count * size > CW_OUTPUT_BUFFER_SIZE)
		cw_output_flush(out);

	uint8_t *at = out->buffer + out->used;
	out->used += count * size;
	if (size == 1) {
		memcpy(at, numbers, count);
	} else if (size == 2) {
		for (size_t i = 0; i < count; i++)
			at = cw_store_number(at, ((const uint16_t *)numbers)[i], 2);
	} else if (size == 4) {
		for (size_t i = 0; i < count; i++)
			at = cw_store_number(at, ((const uint32_t *)numbers)[i], 4);
	} else {
		for (size_t i = 0; i < count; i++)
			at = cw_store_number(at, ((const uint64_t *)numbers)[i], 8);
	}
}

void cw_start_record(struct cw_output *out, enum cw_hprof_record tag, uint32_t size)
{
	cw_put(out, tag, 1);
	cw_put(out, 0, 4);
	cw_put(out, size, 4);
}

/* No entry may cross segments, so one too large for the buffer gets its own: AbstractDumpWriter::start_sub_record. */
void cw_start_segment(struct cw_output *out, uint64_t entry_size)
{
	cw_output_flush(out);
	out->is_segment = entry_size <= CW_OUTPUT_BUFFER_SIZE;
	if (!out->is_segment)
		cw_start_record(out, CW_RECORD_SEGMENT, entry_size);
}

uint64_t cw_string_id(struct cw_output *out, const char *text)
{
	uintptr_t id = (uintptr_t)cw_name_table_get(&out->string_ids, text);
	if (id)
		return id;

	id = out->string_ids.count + 1;
	cw_name_table_put(&out->string_ids, cw_arena_copy(&out->arena, text), (void *)id);

	cw_start_record(out, CW_RECORD_STRING, CW_ID_SIZE + strlen(text));
	cw_put(out, id, CW_ID_SIZE);
	put_text(out, text);
	return id;
}

/* DumperSupport::sig2tag. */
enum { REFERENCE_CODE = 2, FIRST_PRIMITIVE_CODE = 4 };

unsigned cw_type_code(char descriptor)
{
	static const char primitives[] = "ZCFDBSIJ";
	const char *found = descriptor ? strchr(primitives, descriptor) : NULL;
	return found ? FIRST_PRIMITIVE_CODE + (found - primitives) : REFERENCE_CODE;
}

unsigned cw_size_in_file(char descriptor)
{
	return cw_type_code(descriptor) == REFERENCE_CODE ? CW_ID_SIZE : cw_primitive_size(descriptor);
}
