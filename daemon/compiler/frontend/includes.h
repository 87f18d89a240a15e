/* Learns from clang's preprocessor which #include directives a program reaches, and which file each
 * one enters.
 *
 * That depends on conditionals, include guards and macros in the directive itself, which only a
 * real preprocessor gets right. The answer is a list of visits, in order, from which flatten.c
 * builds the flat text. */
#pragma once

#include "daemon/compiler/frontend/clang.h"

/* One visit to an #include. */
struct inclusion {
  struct inclusion *next; /* in the order reached */
  size_t depth;           /* 0 in the program's own file */
  size_t offset;          /* of the directive in its file */
  const char *name;       /* after macro expansion; NULL if clang refused the directive */
  bool angled;
  const struct source_file *entered; /* NULL if none was found, or a guard made it needless */
};

bool is_include(const struct directive *directive);

/* Returns NULL, or the error if clang broke. Runs no clang for a program without includes. */
char *includes_trace(const struct clang *clang, const struct sources *sources,
                     struct inclusion **first);
