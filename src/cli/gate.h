/* --fail-above: whether a comparison should fail a build. */
#pragma once

#include "base/buf.h"
#include "engine/engine.h"

/*
 * Gives a reason if a function's share grew beyond noise by more than `limit` points, or the whole
 * by as many percent. Fails where that cannot be told, so that no gate stays open for being blind.
 */
bool gate_check(struct engine *engine, const struct query *query, double limit, struct buf *reason,
                struct error *err);
