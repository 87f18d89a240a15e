/* Spells a kernel's struct as a NumPy dtype, such as "[('x', '<f4'), ('', '|V4')]". A buffer's
 * layout carries that text, so a later command can print or save the buffer without having the
 * kernel. */
#pragma once

#include <heddle.h>

/* For a struct, a union or an array; free the result. NumPy's lists cannot overlap, so a union is
 * its first largest member. Pointers count as padding. */
char *fields_describe(const heddle_type *type);
