/* Everything that differs between mbedTLS 2 and mbedTLS 3.
 *
 * Debian 12 and Ubuntu 24.04 have version 2.28, and Debian 13 has 3.6. Heddle is written for
 * version 3. Include this header in place of mbedTLS's own: with version 2, it gives the older
 * functions their newer names and parameters. Where a rename is not enough, it has one function
 * whose name starts with `compat_`. No other file tests the version. */
#pragma once

#include <mbedtls/sha256.h>
#include <mbedtls/ssl.h>
#include <mbedtls/version.h>

#if MBEDTLS_VERSION_MAJOR >= 3

#include <psa/crypto.h>

/* Prepares the library for certificates and TLS, and may be called again. Returns 0 on success. */
static inline int compat_tls_init(void) {
  return psa_crypto_init() == PSA_SUCCESS ? 0 : MBEDTLS_ERR_SSL_INTERNAL_ERROR;
}

/* Allows TLS 1.2 alone, with the NIST curves from the smallest up. Left to itself, mbedTLS 2 would
 * choose P-521, whose handshake takes several times as long. */
static inline void compat_conf_protocol(mbedtls_ssl_config *config) {
  static const uint16_t groups[] = {
      MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1, MBEDTLS_SSL_IANA_TLS_GROUP_SECP384R1,
      MBEDTLS_SSL_IANA_TLS_GROUP_SECP521R1, MBEDTLS_SSL_IANA_TLS_GROUP_NONE};
  mbedtls_ssl_conf_min_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
  mbedtls_ssl_conf_max_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
  mbedtls_ssl_conf_groups(config, groups);
}

#else

#define mbedtls_sha256 mbedtls_sha256_ret
#define mbedtls_sha256_starts mbedtls_sha256_starts_ret
#define mbedtls_sha256_update mbedtls_sha256_update_ret
#define mbedtls_sha256_finish mbedtls_sha256_finish_ret

#define mbedtls_pk_parse_keyfile(key, path, password, random, random_context)                      \
  mbedtls_pk_parse_keyfile(key, path, password)
#define mbedtls_pk_check_pair(public_key, private_key, random, random_context)                     \
  mbedtls_pk_check_pair(public_key, private_key)

static inline int compat_tls_init(void) {
  return 0;
}

static inline void compat_conf_protocol(mbedtls_ssl_config *config) {
  static const mbedtls_ecp_group_id curves[] = {MBEDTLS_ECP_DP_SECP256R1, MBEDTLS_ECP_DP_SECP384R1,
                                                MBEDTLS_ECP_DP_SECP521R1, MBEDTLS_ECP_DP_NONE};
  /* On the wire, TLS 1.2 is version 3.3. It is the newest that this library has. */
  mbedtls_ssl_conf_min_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
  mbedtls_ssl_conf_curves(config, curves);
}

#endif
