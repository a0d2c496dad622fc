/* Recognising a file by its first bytes. */
#pragma once

/* A probe sees this many bytes, or the whole file if it is shorter. Its last line may be cut. */
enum { PROBE_BYTES = 256 * 1024 };

/* How certain a probe is. load/detect.h says how the answers are weighed. */
enum probe { PROBE_NO, PROBE_MAYBE, PROBE_LIKELY, PROBE_SURE };
