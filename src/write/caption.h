/* The words that reports and exports put around what they hold. */
#pragma once

#include "analysis/describe.h"

/* chains.prof + demo.map: 9,860 running of 74,336 samples, blocked 86.7% hidden */
void caption_title(struct buf *out, const struct answer *answer);
/* The same, and then the filters. */
void caption_run(struct buf *out, const struct answer *answer);
/* 554 (5.6%); in a comparison also: base 72 (0.7%), change +482. */
void caption_weights(struct buf *out, const struct answer *answer,
                     const int64_t weights[SIDE_COUNT]);
/* text_escape, which also spells out U+FFFE and U+FFFF: XML cannot hold them. */
void caption_escape(struct buf *out, struct span text);
/* The name, or if it has more bytes than `most`, its start and an ellipsis. */
void caption_cut(struct buf *out, struct span name, size_t most);
