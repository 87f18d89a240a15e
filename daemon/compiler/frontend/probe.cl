/* Reports the driver's macros, a line for each one that is defined and then a line with a dot.
 * The compiler appends the definition of heddle_report(), which holds, for each name:
 *
 *   #ifdef NAME
 *   HEDDLE_REPORT("NAME", (NAME))
 *   #endif
 *
 * The parentheses keep an expansion with commas one macro argument. */
#define HEDDLE_CAPACITY 65535
#define HEDDLE_QUOTE(tokens) #tokens
#define HEDDLE_REPORT(name, value) heddle_put(out, used, name HEDDLE_QUOTE(value) "\n");
#define HEDDLE_REPORTER void heddle_report(global char *out, int *used)

void heddle_put(global char *out, int *used, constant char *text) {
  while (*text && *used < HEDDLE_CAPACITY)
    out[(*used)++] = *text++;
}

HEDDLE_REPORTER;

kernel void heddle_probe(global char *out) {
  int used = 0;
  heddle_report(out, &used);
  heddle_put(out, &used, ".\n");
}
