#include "browser/hex_pane.h"

#include "base/file_places.h"
#include "base/scope.h"
#include "browser/explainer.h"
#include "browser/shorten.h"
#include "browser/state.h"
#include "heapfile/heap_file.h"
#include "vm/objects.h"

enum { WIDE_PANE = 104, PANE_WITH_LETTERS = 70, WORD_BYTES = 8 };

void hex_pane_init(struct hex_pane *hex)
{
	*hex = (struct hex_pane){.group = 1};
}

void hex_pane_deinit(struct hex_pane *hex)
{
	cw_hex_deinit(&hex->window);
	CW_VECTOR_DEINIT(&hex->links);
}

void hex_pane_next_group(struct hex_pane *hex)
{
	hex->group = hex->group == WORD_BYTES ? 1 : 2 * hex->group;
}

/* A heap file's bytes go by their offsets. */
static uint64_t shown_address(uint64_t addr)
{
	return cw_is_file_place(addr) ? addr - CW_FILE_BASE : addr;
}

/* A cursor that has just left the window drags it along; one that has jumped is shown a third of the way down. */
static void scroll_to_cursor(struct hex_pane *hex, uint64_t size, int height)
{
	uint64_t line = hex->per_line;
	uint64_t top = hex->top / line * line;
	uint64_t cursor_line = hex->cursor / line * line;

	uint64_t above_cursor = height / 3 * line;
	if (cursor_line >= top && cursor_line - top <= size)
		above_cursor = CW_MIN(cursor_line - top, size - line);
	else if (cursor_line < top && top - cursor_line <= line)
		above_cursor = 0;
	hex->top = cursor_line - CW_MIN(shown_address(cursor_line), above_cursor);
}

static void read_window(struct browser *browser, struct area area)
{
	struct hex_pane *hex = &browser->hex;
	hex->per_line = area.width >= WIDE_PANE ? 16 : 8;
	uint64_t size = (uint64_t)hex->per_line * CW_MAX(area.height, 1);
	scroll_to_cursor(hex, size, area.height);

	bool has_moved = hex->window.low != hex->top || hex->window.size != size;
	if (has_moved || hex->tasks_seen != browser->tasks.ended_count)
		cw_hex_read(browser->runtime, hex->top, size, &browser->unexplained, &hex->window);
	hex->tasks_seen = browser->tasks.ended_count;
}

static int address_width(const struct hex_pane *hex)
{
	uint64_t first = shown_address(hex->top), last = first + 4096;
	bool wraps = last < first;
	if (wraps || last >> 48)
		return 16;
	return last >> 32 ? 12 : 8;
}

/* Where the digits of a line's byte stand. Groups read as numbers; single bytes have a gap after every fourth. */
static int digits_x(const struct browser *browser, struct area area, unsigned index)
{
	unsigned group = browser->hex.group;
	unsigned within = browser->session->dump->big_endian ? index % group : group - 1 - index % group;
	unsigned gaps = group == 1 ? index / 4 : 0;
	return area.x + 3 + address_width(&browser->hex) + (int)(index / group * (2 * group + 1) + 2 * within + gaps);
}

static int end_of_digits(const struct hex_pane *hex, struct area area)
{
	unsigned gaps = hex->group == 1 ? hex->per_line / 4 : 1;
	return area.x + 3 + address_width(hex) + (int)(hex->per_line / hex->group * (2 * hex->group + 1) + gaps);
}

static unsigned role_of(const struct cw_hex_byte *byte)
{
	if (!byte->is_read)
		return CW_ROLE_NULL;
	if (byte->slot)
		return ROLE_SLOT + byte->slot->role;
	return byte->value ? ROLE_SLOT : CW_ROLE_DIM;
}

static char letter_of(const struct cw_hex_byte *byte)
{
	if (!byte->is_read)
		return ' ';
	return byte->value >= ' ' && byte->value <= '~' ? (char)byte->value : '.';
}

static void draw_digits(struct browser *browser, size_t index, int x, int y)
{
	const struct hex_pane *hex = &browser->hex;
	const struct cw_hex_byte *byte = &hex->window.bytes[index];
	canvas_raw(&browser->canvas, x, y, 2, role_of(byte), byte->is_read ? "%02x" : "??", byte->value);

	uint64_t addr = hex->top + index;
	bool is_focused = browser->focus == PANE_HEX;
	if (is_focused && addr / hex->group == hex->cursor / hex->group)
		canvas_highlight(&browser->canvas, x, y, 2, ROLE_SELECTION);
	else if (addr - hex->marked < hex->marked_length)
		canvas_highlight(&browser->canvas, x, y, 2, is_focused ? ROLE_OTHER_SELECTION : ROLE_SELECTION);
}

static bool may_start_pointer(const struct cw_hex *window, size_t index)
{
	const struct cw_slot *slot = window->bytes[index].slot;
	if (!window->bytes[index].is_read)
		return false;
	if (slot && slot->kind == CW_SLOT_VALUE)
		return slot->low == window->low + index && slot->role != CW_SLOT_ROLE_HEADER;
	return index % WORD_BYTES == 0;
}

/* Numbers the pointers of the line that starts at `first`, up against `right`. Returns where the numbers start. */
static int draw_links(struct browser *browser, size_t first, int right, int y)
{
	struct hex_pane *hex = &browser->hex;
	size_t earlier = hex->links.count;
	size_t alignment = cw_model_is_memory(browser->session->model) ? 4 : 1;
	for (size_t i = first; i < first + hex->per_line && hex->links.count < MOST_LINKS; i += alignment) {
		uint64_t target =
			may_start_pointer(&hex->window, i) ? cw_hex_target(browser->runtime, &hex->window, i) : 0;
		if (target)
			CW_PUSH(&hex->links, target);
	}

	int left = right - LINK_WIDTH * (int)(hex->links.count - earlier);
	for (size_t i = earlier; i < hex->links.count; i++)
		canvas_raw(&browser->canvas, left + 1 + LINK_WIDTH * (int)(i - earlier), y, LINK_WIDTH, ROLE_LINK,
			   "[%zu]", i + 1);
	return left;
}

static void add_label(struct browser *browser, size_t first, struct cw_text *label)
{
	struct hex_pane *hex = &browser->hex;
	struct cw_fault fault = {0};
	if (cw_readable(browser->session->dump, hex->top + first, hex->per_line, &fault))
		cw_hex_label(browser->runtime, &hex->window, first, hex->per_line, hex->cursor, label);
	else
		cw_text_add(label, cw_fault_words(&fault).text);
}

static void draw_line(struct browser *browser, struct area area, int row)
{
	const struct hex_pane *hex = &browser->hex;
	struct canvas *canvas = &browser->canvas;
	size_t first = (size_t)row * hex->per_line;
	uint64_t addr = hex->top + first;
	int y = area.y + row;
	int right = area.x + area.width - 1;

	bool has_cursor = hex->cursor - addr < hex->per_line;
	canvas_text(canvas, area.x, y, 1, ROLE_FOCUS, has_cursor ? canvas_pick(canvas, "›", ">") : " ");
	canvas_raw(canvas, area.x + 1, y, area.width - 1, has_cursor ? CW_ROLE_ADDRESS : CW_ROLE_DIM, "%0*" PRIx64,
		   address_width(hex), shown_address(addr));

	bool has_letters = area.width >= PANE_WITH_LETTERS;
	int letters_x = end_of_digits(hex, area);
	for (unsigned i = 0; i < hex->per_line; i++) {
		const struct cw_hex_byte *byte = &hex->window.bytes[first + i];
		int x = digits_x(browser, area, i);
		if (x >= right)
			continue;
		draw_digits(browser, first + i, x, y);
		if (has_letters)
			canvas_raw(canvas, letters_x + (int)i, y, 1, role_of(byte), "%c", letter_of(byte));
	}

	int label_x = letters_x + (has_letters ? (int)hex->per_line + 2 : 0);
	if (browser->focus == PANE_HEX && right - label_x > 3 * LINK_WIDTH)
		right = draw_links(browser, first, right, y);

	CW_SCOPED(cw_text_deinit) struct cw_text label = {0};
	add_label(browser, first, &label);
	draw_shortened(canvas, label_x, y, right - label_x, has_cursor ? CW_ROLE_PLAIN : CW_ROLE_DIM,
		       cw_text_string(&label));
}

static uint64_t first_address(struct cw_runtime *runtime)
{
	const struct cw_heap *heap = cw_heap(runtime);
	if (heap->regions.count)
		return heap->regions.items->low;
	return runtime->dump->segment_count ? runtime->dump->segments->low : 0;
}

static void draw(struct browser *browser, struct area area)
{
	struct hex_pane *hex = &browser->hex;
	if (!hex->cursor)
		hex->top = hex->cursor = first_address(browser->runtime);
	read_window(browser, area);

	hex->links.count = 0;
	for (int row = 0; row < area.height; row++)
		draw_line(browser, area, row);
}

static void add_title(const struct browser *browser, bool is_shown, struct cw_text *text)
{
	cw_text_add(text, "Hex");
	if (is_shown && !cw_model_is_memory(browser->session->model))
		cw_text_add(text, ": the file's bytes");
}

void hex_pane_mark_selection(struct browser *browser)
{
	uint64_t low = browser->selection.addr;
	uint64_t high = low + browser->selection.length;

	/* In a heap file, an object's bytes are those of its record. */
	struct cw_heap_file *file = cw_heap_file_of(browser->runtime);
	bool is_object_in_file = file && !cw_is_file_place(low);
	if (is_object_in_file && !cw_heap_file_record_of(file, browser->selection.addr, &low, &high))
		low = high = 0;

	browser->hex.marked = low;
	browser->hex.marked_length = high - low;
}

static void show_selection(struct browser *browser, const struct cw_selection *before)
{
	(void)before;
	if (browser->hex.marked)
		browser->hex.cursor = browser->hex.marked;
}

/* Where the word under the cursor points, or 0. */
static uint64_t cursor_target(struct browser *browser)
{
	struct hex_pane *hex = &browser->hex;
	uint64_t index = hex->cursor - hex->window.low;
	return index < hex->window.size ? cw_hex_target(browser->runtime, &hex->window, index) : 0;
}

/* The object that the byte at `addr` belongs to, or 0. */
static uint64_t object_of(const struct browser *browser, const struct cw_slot *owner, uint64_t addr)
{
	if (!cw_model_is_memory(browser->session->model))
		return owner->target;
	return cw_heap_region_at(cw_heap(browser->runtime), addr) ? owner->low : 0;
}

static void select_byte(struct browser *browser, uint64_t addr)
{
	struct hex_pane *hex = &browser->hex;
	hex->cursor = addr;
	read_window(browser, browser->layout.areas[PANE_HEX]);

	uint64_t index = addr - hex->top;
	const struct cw_hex_byte *byte = &hex->window.bytes[index < hex->window.size ? index : 0];
	struct cw_selection selection = {.addr = addr, .length = hex->group, .target = cursor_target(browser)};
	const struct cw_slot *slot = byte->slot;
	bool is_one_value = slot && slot->kind == CW_SLOT_VALUE && slot->high - slot->low <= WORD_BYTES;
	if (is_one_value) {
		selection.addr = slot->low;
		selection.length = slot->high - slot->low;
	}

	struct cw_object object;
	uint64_t owner = byte->owner ? object_of(browser, byte->owner, addr) : 0;
	if (owner && cw_object_at(browser->runtime->model, owner, &object, CW_IGNORE_FAULT)) {
		selection.object = object.addr;
		selection.class = object.class->addr;
	}
	browser_select(browser, selection);
}

static uint64_t bytes_of(const struct hex_pane *hex, enum action move)
{
	if (move == DO_UP || move == DO_DOWN)
		return hex->per_line;
	if (move == DO_PAGE_UP || move == DO_PAGE_DOWN)
		return hex->window.size;
	if (move != DO_LEFT && move != DO_RIGHT)
		return 0;

	/* Sideways it goes by whole slots, so that each key reaches another value. */
	uint64_t index = hex->cursor - hex->window.low;
	const struct cw_slot *slot = index < hex->window.size ? hex->window.bytes[index].slot : NULL;
	uint64_t slot_size = slot ? slot->high - slot->low : 0;
	if (slot_size <= hex->group || slot_size > WORD_BYTES)
		return hex->group;
	return move == DO_LEFT ? hex->cursor - slot->low + 1 : slot->high - hex->cursor;
}

static void move_cursor(struct browser *browser, enum action move)
{
	uint64_t at = browser->hex.cursor;
	uint64_t distance = bytes_of(&browser->hex, move);
	const struct cw_segment *segment = cw_dump_segment_at(browser->session->dump, at);
	bool is_backward = move_is_backward(move);

	/* It stops short of 0, which stands for no cursor, and does not wrap around or leave a file at its start. */
	if (segment && (move == DO_FIRST || move == DO_LAST))
		at = is_backward ? segment->low : segment->high - 1;
	else if (is_backward && at > distance && shown_address(at) >= distance)
		at -= distance;
	else if (!is_backward && at && at + distance >= at)
		at += distance;
	select_byte(browser, at);
}

static void click(struct browser *browser, int x, int y)
{
	const struct hex_pane *hex = &browser->hex;
	struct area area = browser->layout.areas[PANE_HEX];

	unsigned chosen = 0;
	for (unsigned i = 0; i < hex->per_line; i++) {
		int left = digits_x(browser, area, i);
		if (x == left || x == left + 1)
			chosen = i;
	}
	select_byte(browser, hex->top + (uint64_t)(y - area.y) * hex->per_line + chosen);
}

static void follow(struct browser *browser)
{
	uint64_t target = cursor_target(browser);
	trail_open(browser, "go 0x%" PRIx64, target ? target : browser->hex.cursor);
}

static bool follow_number(struct browser *browser, size_t index)
{
	if (index >= browser->hex.links.count)
		return false;

	trail_open(browser, "go 0x%" PRIx64, browser->hex.links.items[index]);
	return true;
}

static void describe_cursor(struct browser *browser, struct cw_text *text)
{
	uint64_t cursor = browser->hex.cursor;
	uint64_t target = cursor_target(browser);
	if (target)
		cw_text_printf(text, "%s points to 0x%" PRIx64 ", ", cw_figure_place(cursor).text, target);
	else
		cw_text_printf(text, "%s: ", cw_figure_place(cursor).text);
	explainer_describe(browser, target ? target : cursor, text);
}

const struct pane_ops hex_pane_ops = {
	.add_title = add_title,
	.draw = draw,
	.show_selection = show_selection,
	.move = move_cursor,
	.click = click,
	.follow = follow,
	.follow_number = follow_number,
	.describe_cursor = describe_cursor,
};
