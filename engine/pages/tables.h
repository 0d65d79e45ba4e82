/* What every file of pages includes. Each has a table of its commands, which ends with an empty entry. */
#ifndef CW_PAGES_TABLES_H
#define CW_PAGES_TABLES_H

#include "pages/arguments.h"
#include "pages/links.h"

/* In the order of the help. */
/* clang-format off */
#define CW_COMMAND_TABLES(TABLE) \
	TABLE(cw_summary_commands) \
	TABLE(cw_thread_commands) \
	TABLE(cw_stack_commands) \
	TABLE(cw_lock_commands) \
	TABLE(cw_class_commands) \
	TABLE(cw_loader_commands) \
	TABLE(cw_tree_commands) \
	TABLE(cw_instance_commands) \
	TABLE(cw_object_commands) \
	TABLE(cw_string_commands) \
	TABLE(cw_throwable_commands) \
	TABLE(cw_query_commands) \
	TABLE(cw_region_commands) \
	TABLE(cw_fact_commands) \
	TABLE(cw_record_commands) \
	TABLE(cw_histogram_commands) \
	TABLE(cw_root_commands) \
	TABLE(cw_referrer_commands) \
	TABLE(cw_path_commands) \
	TABLE(cw_merged_path_commands) \
	TABLE(cw_dominator_commands) \
	TABLE(cw_chart_commands) \
	TABLE(cw_leak_commands) \
	TABLE(cw_growth_commands) \
	TABLE(cw_waste_commands) \
	TABLE(cw_check_commands) \
	TABLE(cw_export_commands) \
	TABLE(cw_class_walk_commands) \
	TABLE(cw_method_commands) \
	TABLE(cw_whatis_commands) \
	TABLE(cw_hex_commands) \
	TABLE(cw_disassembly_commands) \
	TABLE(cw_find_commands) \
	TABLE(cw_print_commands) \
	TABLE(cw_type_commands) \
	TABLE(cw_mapping_commands) \
	TABLE(cw_native_memory_commands) \
	TABLE(cw_allocation_commands) \
	TABLE(cw_malloc_commands) \
	TABLE(cw_block_commands) \
	TABLE(cw_offheap_commands) \
	TABLE(cw_map_commands) \
	TABLE(cw_mark_commands) \
	TABLE(cw_help_commands)
/* clang-format on */

#define CW_DECLARE_TABLE(name) extern const struct cw_command name[];
CW_COMMAND_TABLES(CW_DECLARE_TABLE)

#endif
