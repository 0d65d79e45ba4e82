/* Memory around the selection, coloured by role and labelled. */
#include "browser/state.h"
#include "vm/objects.h"

enum { WIDE_PANE = 104, TEXT_PANE = 70, LINK_WIDTH = 4 };

static int address_width(const struct browser *browser)
{
	uint64_t last = browser->hex.top + 4096;
	return last >> 48 || last < 4096 ? 16 : last >> 32 ? 12 : 8;
}

/* Where a byte's digits stand, from the start of the digits. */
static int column_of(const struct browser *browser, unsigned index)
{
	unsigned group = browser->hex.group,
		 within = browser->session->dump->big_endian ? index % group : group - 1 - index % group;
	return (int)(index / group * (2 * group + 1) + 2 * within + (group == 1 ? index / 4 : 0));
}

static void read_bytes(struct browser *browser, struct area area)
{
	uint64_t line = browser->hex.per_line = area.width >= WIDE_PANE ? 16 : 8, size = line * CW_MAX(area.height, 1),
		 cursor = browser->hex.cursor;
	uint64_t top = browser->hex.top / line * line, own = cursor / line * line;
	if (own < top || own - top >= size) {
		bool is_near = own < top ? top - own <= line : own - top <= size;
		top = own - CW_MIN(own, !is_near ? area.height / 3 * line : own < top ? 0 : size - line);
	}
	browser->hex.top = top;
	if (browser->hex.is_stale || browser->hex.bytes.low != top || browser->hex.bytes.size != size)
		cw_hex_read(browser->runtime, top, size, &browser->unexplained, &browser->hex.bytes);
	browser->hex.is_stale = false;
}

static void draw_byte(struct browser *browser, size_t index, int digits_x, int letter_x, int y)
{
	struct canvas *canvas = &browser->canvas;
	const struct cw_hex_byte *byte = &browser->hex.bytes.bytes[index];
	uint64_t addr = browser->hex.top + index;
	unsigned role = !byte->is_read ? CW_ROLE_NULL
			: byte->slot   ? ROLE_SLOT + byte->slot->role
			: byte->value  ? ROLE_SLOT
				       : CW_ROLE_DIM;
	canvas_raw(canvas, digits_x, y, 2, role, byte->is_read ? "%02x" : "??", byte->value);
	if (letter_x)
		canvas_raw(canvas, letter_x, y, 1, role, "%c",
			   !byte->is_read			      ? ' '
			   : byte->value >= ' ' && byte->value < 0x7f ? byte->value
								      : '.');
	bool is_focused = browser->focus == PANE_HEX;
	if (is_focused ? addr / browser->hex.group == browser->hex.cursor / browser->hex.group
		       : addr - browser->hex.marked < browser->hex.marked_length)
		canvas_highlight(canvas, digits_x, y, 2, ROLE_SELECTION);
	else if (is_focused && addr - browser->hex.marked < browser->hex.marked_length)
		canvas_highlight(canvas, digits_x, y, 2, ROLE_OTHER_SELECTION);
}

static void number_links(struct browser *browser, size_t first, int *right, int y)
{
	const struct cw_hex *hex = &browser->hex.bytes;
	size_t before = browser->hex.links.count, step = cw_model_is_memory(browser->session->model) ? 4 : 1;
	for (size_t i = first; i < first + browser->hex.per_line && browser->hex.links.count < MOST_LINKS; i += step) {
		const struct cw_slot *slot = hex->bytes[i].slot;
		bool starts = slot && slot->kind == CW_SLOT_VALUE
				      ? slot->low == hex->low + i && slot->role != CW_SLOT_ROLE_HEADER
				      : i % 8 == 0;
		uint64_t target = starts && hex->bytes[i].is_read ? cw_hex_target(browser->runtime, hex, i) : 0;
		if (target)
			CW_PUSH(&browser->hex.links, target);
	}
	*right -= LINK_WIDTH * (int)(browser->hex.links.count - before);
	for (size_t i = before; i < browser->hex.links.count; i++)
		canvas_raw(&browser->canvas, *right + 1 + LINK_WIDTH * (int)(i - before), y, LINK_WIDTH, ROLE_LINK,
			   "[%zu]", i + 1);
}

static void draw_line(struct browser *browser, struct area area, int row)
{
	struct canvas *canvas = &browser->canvas;
	unsigned count = browser->hex.per_line, group = browser->hex.group;
	size_t first = (size_t)row * count;
	uint64_t addr = browser->hex.top + first;
	int y = area.y + row, digits_x = area.x + 3 + address_width(browser), right = area.x + area.width - 1;
	int after = digits_x + (int)(count / group * (2 * group + 1) + (group == 1 ? count / 4 : 1)),
	    letters_x = area.width >= TEXT_PANE ? after : 0;
	bool has_cursor = browser->hex.cursor - addr < count;
	canvas_text(canvas, area.x, y, 1, ROLE_FOCUS, has_cursor ? canvas_pick(canvas, "›", ">") : " ");
	canvas_raw(canvas, area.x + 1, y, area.width - 1, has_cursor ? CW_ROLE_ADDRESS : CW_ROLE_DIM, "%0*" PRIx64,
		   address_width(browser), addr);
	for (unsigned i = 0; i < count; i++)
		if (digits_x + column_of(browser, i) + 1 <= right)
			draw_byte(browser, first + i, digits_x + column_of(browser, i),
				  letters_x ? letters_x + (int)i : 0, y);
	after += letters_x ? (int)count + 2 : 0;
	if (browser->focus == PANE_HEX && right - after > 3 * LINK_WIDTH)
		number_links(browser, first, &right, y);
	struct cw_text label = {0};
	struct cw_fault fault = {0};
	if (cw_readable(browser->session->dump, addr, count, &fault))
		cw_hex_label(browser->runtime, &browser->hex.bytes, first, count, browser->hex.cursor, &label);
	else
		cw_text_add(&label, cw_fault_words(&fault).text);
	canvas_raw(canvas, after, y, right - after, has_cursor ? CW_ROLE_PLAIN : CW_ROLE_DIM, "%s",
		   cw_text_string(&label));
	cw_text_deinit(&label);
}

void hex_draw(struct browser *browser, struct area area)
{
	const struct cw_heap *heap = cw_heap(browser->runtime);
	const struct cw_dump *dump = browser->session->dump;
	if (!browser->hex.cursor) {
		browser->hex.top = browser->hex.cursor = heap->regions.count   ? heap->regions.items->low
							 : dump->segment_count ? dump->segments->low
									       : 0;
	}
	read_bytes(browser, area);
	browser->hex.links.count = 0;
	for (int row = 0; row < area.height; row++)
		draw_line(browser, area, row);
}

uint64_t hex_target(struct browser *browser)
{
	uint64_t index = browser->hex.cursor - browser->hex.bytes.low;
	return index < browser->hex.bytes.size ? cw_hex_target(browser->runtime, &browser->hex.bytes, index) : 0;
}

static uint64_t object_of(const struct browser *browser, const struct cw_slot *owner, uint64_t addr)
{
	if (!cw_model_is_memory(browser->session->model))
		return owner->target;
	return cw_heap_region_at(cw_heap(browser->runtime), addr) ? owner->low : 0;
}

static void select_byte(struct browser *browser, uint64_t addr)
{
	browser->hex.cursor = addr;
	read_bytes(browser, browser->areas[PANE_HEX]);
	uint64_t index = addr - browser->hex.top;
	const struct cw_hex_byte *byte = &browser->hex.bytes.bytes[index < browser->hex.bytes.size ? index : 0];
	struct cw_selection selection = {addr, browser->hex.group, .target = hex_target(browser)};
	struct cw_object object;
	if (byte->slot && byte->slot->kind == CW_SLOT_VALUE && byte->slot->high - byte->slot->low <= 8) {
		selection.addr = byte->slot->low;
		selection.length = byte->slot->high - byte->slot->low;
	}
	uint64_t owner = byte->owner ? object_of(browser, byte->owner, addr) : 0;
	if (owner && cw_object_at(browser->runtime->model, owner, &object, CW_IGNORE_FAULT)) {
		selection.object = object.addr;
		selection.class = object.class->addr;
	}
	browser_select(browser, selection);
}

void hex_move(struct browser *browser, enum action move)
{
	uint64_t at = browser->hex.cursor, line = browser->hex.per_line, screen = browser->hex.bytes.size,
		 index = at - browser->hex.bytes.low;
	const struct cw_segment *segment = cw_dump_segment_at(browser->session->dump, at);
	const struct cw_slot *slot = index < screen ? browser->hex.bytes.bytes[index].slot : NULL;
	/* Sideways it goes by whole slots, so that each key reaches another value. */
	bool is_small = slot && slot->high - slot->low <= 8 && slot->high - slot->low > browser->hex.group;
	uint64_t back = move == DO_UP	     ? line
			: move == DO_PAGE_UP ? screen
			: move == DO_LEFT    ? (is_small ? at - slot->low + 1 : browser->hex.group)
					     : 0;
	uint64_t on = move == DO_DOWN	     ? line
		      : move == DO_PAGE_DOWN ? screen
		      : move == DO_RIGHT     ? (is_small ? slot->high - at : browser->hex.group)
					     : 0;
	if (segment && (move == DO_FIRST || move == DO_LAST))
		at = move == DO_FIRST ? segment->low : segment->high - 1;
	select_byte(browser, at > back && at + on >= at ? at - back + on : at);
}

void hex_click(struct browser *browser, int x, int y)
{
	struct area area = browser->areas[PANE_HEX];
	unsigned chosen = 0;
	for (unsigned i = 0; i < browser->hex.per_line; i++) {
		int column = area.x + 3 + address_width(browser) + column_of(browser, i);
		chosen = x == column || x == column + 1 ? i : chosen;
	}
	select_byte(browser, browser->hex.top + (uint64_t)(y - area.y) * browser->hex.per_line + chosen);
}
