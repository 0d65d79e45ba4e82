/* Each file of pages lists its commands, ending with an empty entry. */
#ifndef CW_PAGES_TABLES_H
#define CW_PAGES_TABLES_H

#include "pages/arguments.h"
#include "pages/links.h"

extern const struct cw_command cw_summary_commands[];
extern const struct cw_command cw_thread_commands[];
extern const struct cw_command cw_stack_commands[];
extern const struct cw_command cw_lock_commands[];
extern const struct cw_command cw_class_commands[];
extern const struct cw_command cw_tree_commands[];
extern const struct cw_command cw_instance_commands[];
extern const struct cw_command cw_object_commands[];
extern const struct cw_command cw_region_commands[];
extern const struct cw_command cw_fact_commands[];
extern const struct cw_command cw_histogram_commands[];
extern const struct cw_command cw_root_commands[];
extern const struct cw_command cw_referrer_commands[];
extern const struct cw_command cw_path_commands[];
extern const struct cw_command cw_merged_path_commands[];
extern const struct cw_command cw_dominator_commands[];
extern const struct cw_command cw_leak_commands[];
extern const struct cw_command cw_check_commands[];
extern const struct cw_command cw_export_commands[];
extern const struct cw_command cw_class_walk_commands[];
extern const struct cw_command cw_method_commands[];
extern const struct cw_command cw_whatis_commands[];
extern const struct cw_command cw_hex_commands[];
extern const struct cw_command cw_find_commands[];
extern const struct cw_command cw_print_commands[];
extern const struct cw_command cw_type_commands[];
extern const struct cw_command cw_mapping_commands[];
extern const struct cw_command cw_native_memory_commands[];
extern const struct cw_command cw_map_commands[];
extern const struct cw_command cw_mark_commands[];
extern const struct cw_command cw_help_commands[];

#endif
