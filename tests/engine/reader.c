/* The reader and typed pointers, on small cores made here in both word sizes and byte orders. */
#include <dwarf.h>
#include <elf.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/flat.h"
#include "dump/open.h"
#include "native/cfi_expression.h"
#include "pointers/list.h"
#include "pointers/render.h"
#include "support/support.h"
#include "types/builder.h"

enum { SAVED = 0x10000, ABSENT = 0x20000, CUT = 0x30000, PAGE = 4096 };

struct maker {
	FILE *stream;
	unsigned word;
	bool is_big;
};

static void put(struct maker *maker, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		fputc((int)(value >> 8 * (maker->is_big ? size - 1 - i : i) & 0xff), maker->stream);
}

static void put_segment(struct maker *maker, uint64_t offset, uint64_t addr, uint64_t saved)
{
	put(maker, PT_LOAD, 4);
	if (maker->word == 8)
		put(maker, PF_R, 4);
	uint64_t words[] = {offset, addr, 0, saved, PAGE};
	for (size_t i = 0; i < CW_COUNT(words); i++)
		put(maker, words[i], maker->word);
	if (maker->word == 4)
		put(maker, PF_R, 4);
	put(maker, PAGE, maker->word);
}

/* One page holds bytes 0x81, 0x82 and so on, and then a list that loops; one is not saved; one is cut off. */
static const char *make_core(unsigned word, bool is_big, uint64_t more_segments)
{
	const char *path = scratch_path(text_of("core-%u-%d-%lu", word, is_big, more_segments));
	struct maker maker = {fopen(path, "w"), word, is_big};
	uint64_t header = word == 8 ? 64 : 52, entry = word == 8 ? 56 : 32, section = word == 8 ? 64 : 40,
		 count = 3 + more_segments;
	uint64_t data = CW_ALIGN_UP(header + section + count * entry, PAGE);
	fprintf(maker.stream, "%s%c%c%c", ELFMAG, word / 4, is_big + 1, EV_CURRENT);
	fseek(maker.stream, EI_NIDENT, SEEK_SET);
	uint64_t fields[][2] = {{ET_CORE, 2},
				{is_big ? EM_S390 : EM_X86_64, 2},
				{EV_CURRENT, 4},
				{0, word},
				{header + section, word},
				{header, word},
				{0, 4},
				{header, 2},
				{entry, 2},
				{CW_MIN(count, PN_XNUM), 2},
				{section, 2},
				{1, 2},
				{0, 2}};
	for (size_t i = 0; i < CW_COUNT(fields); i++)
		put(&maker, fields[i][0], fields[i][1]);
	fseek(maker.stream, (long)header + 12 + 4 * word, SEEK_SET);
	put(&maker, count, 4);
	fseek(maker.stream, (long)(header + section), SEEK_SET);
	put_segment(&maker, data, SAVED, PAGE);
	put_segment(&maker, data, ABSENT, 0);
	put_segment(&maker, data + PAGE, CUT, PAGE);
	for (uint64_t i = 0; i < more_segments; i++)
		put_segment(&maker, data, 0x100000 + 2 * i * PAGE, 0);
	fseek(maker.stream, (long)data, SEEK_SET);
	for (unsigned i = 0; i < 16; i++)
		put(&maker, 0x81 + i, 1);
	put(&maker, SAVED + 16 + word, word);
	put(&maker, SAVED + 16, word);
	fseek(maker.stream, (long)data + PAGE + 7, SEEK_SET);
	put(&maker, 0, 1);
	fclose(maker.stream);
	return path;
}

static struct cw_session *open_made(unsigned word, bool is_big, uint64_t more_segments)
{
	return session_of(make_core(word, is_big, more_segments));
}

static volatile sig_atomic_t bus_errors_seen;

static void count_bus_error(int number)
{
	(void)number;
	bus_errors_seen++;
}

static bool is_own_handler_in_place(void)
{
	struct sigaction current;

	sigaction(SIGBUS, NULL, &current);
	return current.sa_handler == count_bus_error;
}

/* It runs first, since the other tests leave their dumps open. */
static void the_hosts_handler_of_sigbus_is_called_and_put_back(void **state)
{
	(void)state;
	const char *path = make_core(8, false, 2);
	struct cw_settings settings = {.workers = 1};

	sigaction(SIGBUS, &(struct sigaction){.sa_handler = count_bus_error}, NULL);
	struct cw_dump *first = cw_dump_open(path, &settings, NULL, NULL);
	struct cw_dump *second = cw_dump_open(path, &settings, NULL, NULL);
	raise(SIGBUS);
	assert_int_equal(bus_errors_seen, 1);
	assert_false(is_own_handler_in_place());

	cw_catch_bus_errors(false);
	assert_true(is_own_handler_in_place());
	cw_catch_bus_errors(true);
	cw_dump_close(first);

	struct cw_fault fault = {0};
	assert_int_equal(truncate(path, 100), 0);
	cw_read_word(second, SAVED, CW_IGNORE_FAULT);
	cw_read_word(second, SAVED, &fault);
	assert_int_equal(fault.kind, CW_FAULT_TRUNCATED);
	assert_int_equal(bus_errors_seen, 1);

	cw_dump_close(second);
	assert_true(is_own_handler_in_place());
}

static void expressions_for_unwinding_compute_or_fail(void **state)
{
	(void)state;
	static const struct {
		uint8_t code[12], size;
		int64_t value;
		enum cw_fault_kind fault;
	} cases[] = {
		{{DW_OP_lit8, DW_OP_minus}, 2, 992},
		{{DW_OP_breg1, 0x7f, DW_OP_plus_uconst, 0x81, 1}, 5, SAVED + 128},
		{{DW_OP_bregx, 1, 1, DW_OP_deref_size, 1}, 5, 0x82},
		{{DW_OP_const2s, 0xf0, 0xff, DW_OP_lit2, DW_OP_shra, DW_OP_abs}, 6, 4},
		{{DW_OP_const1u, 0xf0, DW_OP_consts, 0x7e, DW_OP_div}, 5, -120},
		{{DW_OP_lit1, DW_OP_lit2, DW_OP_lit7, DW_OP_rot, DW_OP_swap, DW_OP_minus, DW_OP_plus}, 7, 8},
		{{DW_OP_lit5, DW_OP_over, DW_OP_lt, DW_OP_bra, 1, 0, DW_OP_neg}, 7, 1000},
		{{DW_OP_breg2, 0}, 2, 0, CW_FAULT_UNSUPPORTED},
		{{DW_OP_lit0, DW_OP_mod}, 2, 0, CW_FAULT_UNSUPPORTED},
		{{DW_OP_skip, 0xfd, 0xff}, 3, 0, CW_FAULT_UNSUPPORTED},
		{{DW_OP_const8u, 1}, 2, 0, CW_FAULT_UNSUPPORTED},
		{{DW_OP_drop}, 1, 0, CW_FAULT_UNSUPPORTED},
		{{DW_OP_deref}, 1, 0, CW_FAULT_NULL},
	};
	struct cw_registers registers = {.values = {[1] = SAVED}, .known = 1 << 1};
	struct cw_cfi_context context = {
		.dump = open_made(8, false, 0)->dump, .registers = &registers, .frame = 1000, .has_frame = true};

	for (size_t i = 0; i < CW_COUNT(cases); i++) {
		struct cw_unwind_rule rule = {.expression = cases[i].code, .expression_size = cases[i].size};
		struct cw_fault fault = {0};

		assert_int_equal(cw_cfi_evaluate(&context, &rule, &fault), cases[i].value);
		assert_int_equal(fault.kind, cases[i].fault);
	}
}

static void faults_tell_their_kind_and_address(void **state)
{
	(void)state;
	struct cw_session *session = open_made(8, false, 0);
	const uint64_t cases[][3] = {{8, CW_FAULT_NULL, 8},
				     {0x5000, CW_FAULT_UNMAPPED, 0x5000},
				     {ABSENT + 4, CW_FAULT_NOT_SAVED, ABSENT + 4},
				     {CUT + 4, CW_FAULT_TRUNCATED, CUT + 8},
				     {SAVED + PAGE - 2, CW_FAULT_UNMAPPED, SAVED + PAGE},
				     {UINT64_MAX, CW_FAULT_UNMAPPED, UINT64_MAX}};
	for (size_t i = 0; i < CW_COUNT(cases); i++) {
		struct cw_fault fault;
		assert_false(cw_read_memory(session, cases[i][0], (char[8]){0}, 8, &fault));
		assert_int_equal(fault.kind, cases[i][1]);
		assert_int_equal(fault.addr, cases[i][2]);
	}
}

static void reads_follow_word_size_and_byte_order(void **state)
{
	(void)state;
	for (unsigned shape = 0; shape < 4; shape++) {
		bool is_big = shape & 1, is_wide = shape & 2;
		struct cw_session *session = open_made(is_wide ? 8 : 4, is_big, 0);
		struct cw_ptr ptr = cw_ptr_make(session->runtime.types, "uint32_t", SAVED);
		struct cw_fault fault = {0};
		assert_true(cw_ptr_bool_at(ptr, 0, &fault));
		assert_int_equal(cw_ptr_byte_at(ptr, 1, &fault), (int8_t)0x82);
		assert_int_equal(cw_ptr_short_at(ptr, 0, &fault), (int16_t)(is_big ? 0x8182 : 0x8281));
		assert_int_equal(cw_ptr_char_at(ptr, 0, &fault), is_big ? 0x8182 : 0x8281);
		assert_int_equal(cw_ptr_int_at(ptr, 0, &fault), (int32_t)(is_big ? 0x81828384 : 0x84838281));
		assert_int_equal(cw_ptr_long_at(ptr, 0, &fault), is_big ? 0x8182838485868788 : 0x8887868584838281);
		assert_int_equal(cw_ptr_signed_word_at(ptr, 0, &fault),
				 is_wide ? cw_ptr_long_at(ptr, 0, &fault) : cw_ptr_int_at(ptr, 0, &fault));
		assert_int_equal(cw_ptr_pointer_at(ptr, 16).addr, SAVED + 16 + session->dump->word_size);
		assert_true(cw_ptr_float_at(ptr, 0, &fault) < 0 && cw_ptr_double_at(ptr, 0, &fault) < 0);
		assert_false(cw_failed(&fault));
		struct cw_text text = {0};
		cw_ptr_hex_address(ptr, &text);
		cw_ptr_hex_bytes(ptr, &text);
		cw_ptr_hex_value(ptr, &text);
		assert_string_equal(text.bytes, text_of("0x%s000100000x818283840x%s", is_wide ? "00000000" : "",
							is_big ? "81828384" : "84838281"));
		cw_text_deinit(&text);
		struct table hex = table_run(session, "hex 10000 4");
		assert_string_equal(table_get(&hex, 0, "bytes"), "81 82 83 84");
		table_deinit(&hex);
	}
}

static void pointers_compute_and_carry_failures(void **state)
{
	(void)state;
	const struct cw_types *types = open_made(8, false, 0)->runtime.types;
	struct cw_ptr ptr = cw_ptr_make(types, "uint32_t", SAVED), later = cw_ptr_add(ptr, 3);
	struct cw_fault fault = {0};
	assert_int_equal(later.addr, SAVED + 12);
	assert_int_equal(cw_ptr_difference(ptr, later, &fault), -3);
	assert_true(cw_ptr_equal(cw_ptr_subtract(later, 3), cw_ptr_subtract_bytes(later, 12), &fault));
	assert_int_equal(cw_ptr_compare(cw_ptr_make(types, "char", UINT64_MAX), ptr, &fault), 1);
	assert_int_equal(cw_ptr_untag(later).addr, SAVED + 8);
	assert_int_equal(cw_ptr_untag_mask(later, 0xff).addr, SAVED);
	assert_true(cw_ptr_all_bits(later, 12, &fault) && cw_ptr_any_bits(later, 5, &fault) &&
		    !cw_ptr_all_bits(later, 5, &fault));
	assert_false(cw_failed(&fault));
	cw_ptr_nonnull_address(cw_ptr_make(types, "int", 0), &fault);
	assert_int_equal(fault.kind, CW_FAULT_NULL);
	fault = (struct cw_fault){0};
	cw_ptr_int_at(cw_ptr_add(cw_ptr_cast(cw_ptr_pointer_at(ptr, ABSENT - SAVED), "int"), 1), 0, &fault);
	assert_int_equal(fault.kind, CW_FAULT_NOT_SAVED);
	assert_int_equal(fault.addr, ABSENT);
}

static void a_list_that_loops_gives_each_node_once(void **state)
{
	(void)state;
	struct cw_types *types = open_made(8, false, 0)->runtime.types;
	struct cw_type *node = cw_type_create(types, CW_TYPE_STRUCT, "Node", 8);
	struct cw_field next = {"next", cw_type_pointer_to(node), node};
	struct cw_damage_log damage = {0};
	unsigned count = 0;
	node->fields = &next;
	node->field_count = 1;
	CW_WALK (list, cw_ptr_to(node, SAVED + 16), "next", &damage, "list")
		count++;
	assert_int_equal(count, 2);
	assert_int_equal(damage.reports.items->fault.kind, CW_FAULT_CORRUPT);
	cw_damage_deinit(&damage);
}

static void more_segments_than_the_header_can_count(void **state)
{
	(void)state;
	assert_int_equal(open_made(8, false, 70000)->dump->segment_count, 70003);
}

static void a_file_that_shrinks_reads_as_truncated(void **state)
{
	(void)state;
	struct cw_session *session = open_made(8, false, 1);
	assert_int_equal(truncate(session->dump->path, 100), 0);
	struct table first = table_run(session, "hex 10000 4"), second = table_run(session, "hex 10000 4");
	assert_int_equal(first.status, CW_PARTIAL);
	assert_string_equal(table_get(&second, 0, "bytes"), "?? ?? ?? ??");
	table_deinit(&first);
	table_deinit(&second);
}

static const char *write_scratch(const char *name, const char *text)
{
	FILE *stream = fopen(scratch_path(name), "w");
	assert_non_null(stream);
	fputs(text, stream);
	fclose(stream);
	return scratch_path(name);
}

static void control_groups_leave_their_limit_less_their_use(void **state)
{
	(void)state;
	const char *mount = scratch_path(".");
	assert_int_equal(mkdir(scratch_path("pod"), 0700) | mkdir(scratch_path("pod/own"), 0700) |
				 mkdir(scratch_path("memory"), 0700),
			 0);
	write_scratch("pod/own/memory.max", "max\n");
	write_scratch("pod/memory.max", "1000\n");
	write_scratch("pod/memory.stat", "anon_thp 1\nanon 300\nfile 600\n");
	write_scratch("memory/memory.limit_in_bytes", "500\n");
	write_scratch("memory/memory.stat", "total_rss 100\n");
	assert_int_equal(cw_room_in_groups(write_scratch("groups", "0::/pod/own\n"), mount), 700);
	assert_int_equal(cw_room_in_groups(write_scratch("groups", "5:cpu:/pod\n4:memory:/not/mounted\n"), mount), 400);
	assert_int_equal(cw_room_in_groups(write_scratch("groups", "0::/\n"), mount), UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_hosts_handler_of_sigbus_is_called_and_put_back),
					   cmocka_unit_test(expressions_for_unwinding_compute_or_fail),
					   cmocka_unit_test(faults_tell_their_kind_and_address),
					   cmocka_unit_test(reads_follow_word_size_and_byte_order),
					   cmocka_unit_test(pointers_compute_and_carry_failures),
					   cmocka_unit_test(a_list_that_loops_gives_each_node_once),
					   cmocka_unit_test(more_segments_than_the_header_can_count),
					   cmocka_unit_test(a_file_that_shrinks_reads_as_truncated),
					   cmocka_unit_test(control_groups_leave_their_limit_less_their_use)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
