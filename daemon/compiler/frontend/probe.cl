/* Reports the driver's macros: a line for each one that is defined, and then a line with a dot.
 * The compiler defines HEDDLE_ANSWER before this, as a row of
 *
 *   HEDDLE_LINE("NAME", (NAME))
 *
 * The parentheses keep an expansion with commas one macro argument. */
#define HEDDLE_CAPACITY 65535
#define HEDDLE_QUOTE(tokens) #tokens
#define HEDDLE_LINE(name, value) name HEDDLE_QUOTE(value) HEDDLE_END

#ifdef HEDDLE_PROBE_BY_LOG
/* NVIDIA's log drops the line breaks in a message. */
#define HEDDLE_END "`"
/* The marks are in pieces, so that a log which quotes this line does not show them. */
/* clang-format off */
#pragma GCC error "heddle" "<" HEDDLE_ANSWER ">" "heddle"
/* clang-format on */
#else
#define HEDDLE_END "\n"
kernel void heddle_probe(global char *out) {
  constant char *text = HEDDLE_ANSWER;
  for (int i = 0; i < HEDDLE_CAPACITY && text[i]; i++)
    out[i] = text[i];
}
#endif
