/* Releases what users have left behind for too long: the results of detached jobs, kept buffers and
 * the records of old jobs. Code that creates such a thing calls user_expects_expiry(), so a user's
 * lists are searched only when something in them may be due, or after a reload of the limits. */
#pragma once

/* Call it once a pass. */
void expiry_advance(void);
