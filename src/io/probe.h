/* Recognising a file by its first bytes. */
#pragma once

/* A probe sees this many bytes, or the whole file if it is shorter. Its last line may be cut. */
enum { PROBE_BYTES = 256 * 1024 };

/* Of all kinds of file, the most certain wins; among equals, the first in its table. */
enum probe { PROBE_NO, PROBE_MAYBE, PROBE_LIKELY, PROBE_SURE };
