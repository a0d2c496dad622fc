/* Which frames or samples meet the conditions of one rule. */
#pragma once

#include "engine/catalog.h"

/* Whether it is for the format of any capture. */
bool rule_applies(const struct catalog *catalog, const struct rule *rule);
/*
 * Flags by frame or by bucket, as an array to free. On failure NULL, and the error names the rule.
 */
uint8_t *conditions_met(struct catalog *catalog, const struct rule *rule, bool of_buckets,
                        struct error *err);
