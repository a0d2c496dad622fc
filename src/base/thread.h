#pragma once

#include <pthread.h>

#include "base/error.h"

/* A thread that leaves signals to the main one. False, with `err` set, if none can be had. */
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context, struct error *err);
