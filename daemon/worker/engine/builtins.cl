/* What lowered atomics, fences and inline PTX are written in terms of. */
