#include "browser/lines.h"

#include "base/limits.h"

enum line_outcome line_read(FILE *input, struct cw_text *line)
{
	cw_text_truncate(line, 0);
	int byte;
	while ((byte = getc(input)) != EOF && byte != '\n' && byte != '\r') {
		if (!byte)
			return LINE_NOT_TEXT;
		if (line->length == CW_LIMIT_COMMAND_BYTES)
			return LINE_TOO_LONG;
		cw_text_add_repeated(line, (char)byte, 1);
	}

	int next = byte == '\r' ? getc(input) : '\n';
	if (next != '\n')
		ungetc(next, input);
	return byte == EOF && !line->length ? LINE_END : LINE_READ;
}
