/* A stopped job keeps its buffers and its worker until a person continues or cancels it, so
 * whatever needs them could wait for ever. This sends each client that waits so a notice naming the
 * job. */
#pragma once

/* Once a pass. */
void blocked_clients_advance(void);
