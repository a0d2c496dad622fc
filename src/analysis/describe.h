/* The latest run in words, for the top of the screen and of text reports. Nothing is escaped. */
#pragma once

#include "base/human.h"
#include "engine/engine.h"

/* chains.prof + demo.map */
void describe_files(struct buf *out, const struct engine *engine);
/* 9,860 running of 74,336 samples */
void describe_weight(struct buf *out, const struct engine *engine);
/* blocked 86.7% hidden; nothing if no sample is blocked */
void describe_blocked(struct buf *out, const struct engine *engine);
/* chains cover 85.9%; nothing unless the capture lists leaves and chains apart, and they differ */
void describe_coverage(struct buf *out, const struct engine *engine);

static inline struct human describe_amount(const struct engine *engine, int64_t weight)
{
    return human_weight(engine_decimal(engine, weight), engine->selection.metric->unit);
}

static inline struct human describe_change(const struct engine *engine, int64_t change)
{
    return human_change(engine_decimal(engine, change), engine->selection.metric->unit);
}

/* What the weights of a side are shares of, after --normalize. `use` is FOR_SELF or FOR_CHAIN. */
int64_t describe_whole(const struct engine *engine, int side, enum bucket_use use);
