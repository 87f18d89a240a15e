/* Tells clients when they are waiting for a stopped job.
 *
 * A stopped job keeps its queue, its buffers and its worker until a person continues or cancels it,
 * so whatever needs one of those could wait for ever with no sign of why. While any job is stopped,
 * this module looks for such clients a few times a second, and sends each one notice that names the
 * job. */
#pragma once

/* Call it once a pass. */
void blocked_clients_advance(void);
