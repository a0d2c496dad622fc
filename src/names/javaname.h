/* The JVM's method names in Java's form: Ljava/io/File;::write becomes java.io.File::write. */
#pragma once

#include "base/buf.h"

/* Appends the Java spelling and returns true; or returns false, for any other kind of name. */
bool java_name_tidy(struct buf *out, struct span name);
/*
 * Appends a class's name as Java source spells it, less what differs from run to run: [[I is
 * int[][], and shop/Cart$$Lambda$7+0x00007f00/1234 is shop.Cart$$Lambda.
 */
void java_name_of_class(struct buf *out, struct span name);
/* Whether it has the shape of shop/Cart.add, shop.Cart.add or Cart.add, and is no file's name. */
bool java_name_is_method(struct span name);
