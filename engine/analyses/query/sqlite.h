/* SQLite's functions. The library is loaded by the first query, so that nothing else waits for it. */
#ifndef CW_ANALYSES_QUERY_SQLITE_H
#define CW_ANALYSES_QUERY_SQLITE_H

#include <sqlite3.h>

#include "base/fault.h"

/* clang-format off */
#define CW_SQLITE_FUNCTIONS(NAME) \
	NAME(open_v2) NAME(close_v2) NAME(db_config) NAME(limit) NAME(exec) NAME(errmsg) NAME(errcode) \
	NAME(set_authorizer) NAME(progress_handler) NAME(create_function) NAME(create_module) NAME(drop_modules) \
	NAME(declare_vtab) NAME(vtab_collation) NAME(prepare_v2) NAME(stmt_readonly) NAME(step) NAME(reset) \
	NAME(finalize) NAME(bind_int64) NAME(bind_value) NAME(bind_parameter_count) NAME(column_count) \
	NAME(column_name) NAME(column_decltype) NAME(column_value) NAME(column_int64) NAME(column_text) \
	NAME(value_type) NAME(value_subtype) NAME(value_int64) NAME(value_double) NAME(value_text) NAME(value_bytes) \
	NAME(result_int64) NAME(result_double) NAME(result_text64) NAME(result_subtype) NAME(result_error) \
	NAME(user_data) NAME(aggregate_context) NAME(get_auxdata) NAME(set_auxdata) NAME(mprintf) \
	NAME(keyword_count) NAME(keyword_name) NAME(keyword_check)
/* clang-format on */

#define CW_DECLARE_SQLITE_FUNCTION(name) __typeof__(sqlite3_##name) *(name);
/* Each is sqlite3_NAME. */
extern struct cw_sqlite {
	CW_SQLITE_FUNCTIONS(CW_DECLARE_SQLITE_FUNCTION)

	/* NULL before SQLite 3.38. */
	int (*error_offset)(sqlite3 *database);
	int (*vtab_distinct)(sqlite3_index_info *info);
	int (*vtab_rhs_value)(sqlite3_index_info *info, int constraint, sqlite3_value **value);
} cw_sqlite;

/* Fills in `cw_sqlite`, once. */
bool cw_sqlite_load(struct cw_error *error);
/*
 * A new, empty database for one thread at a time. It and its sorts spill into the cache folder, or stay in memory if
 * there is none. NULL on failure.
 */
sqlite3 *cw_sqlite_open(struct cw_error *error);

#endif
