/* An answer in words, for the top of the screen and of text reports. Nothing is escaped. */
#pragma once

#include "base/human.h"
#include "engine/answer.h"

/* chains.prof + demo.map */
void describe_files(struct buf *out, const struct answer *answer);
/* 9,860 running of 74,336 samples */
void describe_weight(struct buf *out, const struct answer *answer);
/* blocked 86.7% hidden; "blocked ?" if waits cannot be seen; nothing if there are none */
void describe_blocked(struct buf *out, const struct answer *answer);
/* chains cover 85.9%; nothing unless the capture lists leaves and chains apart, and they differ */
void describe_coverage(struct buf *out, const struct answer *answer);

static inline struct human describe_amount(const struct answer *answer, int64_t weight)
{
    return human_weight(answer_decimal(answer, weight), answer->selection->metric->unit);
}

static inline struct human describe_change(const struct answer *answer, int64_t change)
{
    return human_change(answer_decimal(answer, change), answer->selection->metric->unit);
}

/* A row's figure in one of the answer's columns; "-" if it has none. */
struct human describe_extra(const struct answer *answer, int column, const int64_t *sums);

/*
 * What the weights of a side are shares of, after --normalize. Where only some chains were kept it
 * is still all the samples, so that one count has one share.
 */
int64_t describe_whole(const struct answer *answer, int side);
