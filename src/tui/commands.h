/* What the actions do. Each takes the `argument` of its row in the table. */
#pragma once

#include "tui/explorer.h"

enum filter_kind { FILTER_FOCUS, FILTER_IGNORE, FILTER_HIDE };

typedef void command(struct explorer *x, int argument);

/* navigate.c: moving about, and undoing */
command do_view, do_step_view, do_gesture, do_drill, do_back, do_undo, do_cancel;
/* ask.c: editing the query */
command do_filter, do_clear, do_switch, do_own, do_invert, do_callers, do_group, do_metric, do_sort,
    do_sort_by, do_base, do_compare;
/* blocked.c: what counts as blocked */
command do_blocked, do_mark, do_pick_modules;
/* search.c, dialogs.c and rename.c: what is typed at the last line */
command do_search, do_prompt, do_write, do_rename;
/* labels.c */
command do_step_label, do_frames;
/* pick_*.c and pages.c: what covers the view */
command do_pick_threads, do_pick_labels, do_pick_columns, do_info, do_help;
/* live.c and output.c */
command do_pause, do_output;
/* screen.c */
command do_preview;
/* files.c, editor.c and session.c: the world outside */
command do_reload, do_debuginfod, do_edit, do_copy_name, do_copy_command, do_mouse, do_repaint,
    do_quit;

/* Makes thread groups the only thread filter. False, with a message, if they cannot be one. */
bool query_set_threads(struct explorer *x, struct query *query, struct ids groups);
/* Makes these the only filters on their keys, and splits by those no more. */
void query_set_labels(struct explorer *x, struct query *query, struct words labels);
/* Keeps or drops the selected label, or the rows of values that the search matches. */
void filter_by_label(struct explorer *x, bool keep);
/* KEY!=value */
const char *label_negated(struct explorer *x, const char *label);
/* The matches of the search if there is one, else the selection. NULL, with a message, if none. */
const char *current_selector(struct explorer *x);
/* What was typed; or, if it is evidently a part of a name and no pattern, a pattern for that. */
const char *typed_pattern(struct explorer *x, const char *text);

/* What do_group goes to. */
enum grouping next_grouping(const struct profile *profile, enum grouping by);
