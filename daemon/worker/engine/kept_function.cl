/* One function that is not inlined. `word` is 0 for a new call, and otherwise that of a thread that
 * resumes within it. functions.cl explains the rest. */
OUT_OF_LINE /*@head*/ {
  CONTEXT(FROM_CONTEXT)
  uint onward = 0, span_mask = 0;
  /*@declarations*/
  if (word) {
    /*@restore*/
    /*@resume*/
  }
  /*@body*/
leave:
  if (word) {
    /*@save*/
  }
  context->word = word;
  context->fuel = fuel;
  return result;
}
