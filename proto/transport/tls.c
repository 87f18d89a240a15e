#include "proto/transport/tls.h"

#include "proto/transport/mbedtls_compat.h"

#include <arpa/inet.h>
#include <errno.h>
#include <mbedtls/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

enum { RECORD_BYTES = 16 << 10 };

/* Forward secrecy and authenticated encryption only. */
static const int cipher_suites[] = {MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
                                    MBEDTLS_TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
                                    MBEDTLS_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
                                    MBEDTLS_TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, 0};

/* The settings that connections share. A server's hold its own certificates and key. A client's
 * hold the certificates of the authorities that it trusts, and no key. */
struct tls_identity {
  size_t references;
  mbedtls_ssl_config config;
  mbedtls_x509_crt certificates;
  mbedtls_pk_context key;
};

struct tls {
  mbedtls_ssl_context context;
  struct tls_identity *identity;
  struct bytes incoming;
  struct bytes outgoing;
  bool established;
  bool distrusts;
  uint8_t address[sizeof(struct in6_addr)]; /* the host, if it was given as a number */
  size_t address_bytes;
};

static void explain(struct tls_reason *reason, const char *action, const char *subject, int error) {
  char cause[160];
  mbedtls_strerror(error, cause, sizeof cause);
  snprintf(reason->text, sizeof reason->text, "%s%.256s: %s", action, subject, cause);
}

static bool readable(const char *path, struct tls_reason *reason) {
  if (access(path, R_OK) == 0)
    return true;
  snprintf(reason->text, sizeof reason->text, "cannot read %.256s: %m", path);
  return false;
}

static int fill_randomly(void *context, unsigned char *data, size_t size) {
  (void)context;
  return TEMP_FAILURE_RETRY(getrandom(data, size, 0)) == (ssize_t)size
             ? 0
             : MBEDTLS_ERR_ERROR_GENERIC_ERROR;
}

void tls_identity_drop(struct tls_identity *identity) {
  if (!identity || --identity->references)
    return;
  mbedtls_ssl_config_free(&identity->config);
  mbedtls_x509_crt_free(&identity->certificates);
  mbedtls_pk_free(&identity->key);
  free(identity);
}

static struct tls_identity *identity_new(int endpoint, const char *certificates,
                                         struct tls_reason *reason) {
  *reason = (struct tls_reason){"out of memory"};
  struct tls_identity *identity =
      readable(certificates, reason) ? calloc(1, sizeof *identity) : NULL;
  if (!identity)
    return NULL;
  identity->references = 1;
  mbedtls_ssl_config *config = &identity->config;
  mbedtls_ssl_config_init(config);
  mbedtls_x509_crt_init(&identity->certificates);
  mbedtls_pk_init(&identity->key);
  int error = compat_tls_init();
  if (!error)
    error = mbedtls_ssl_config_defaults(config, endpoint, MBEDTLS_SSL_TRANSPORT_STREAM,
                                        MBEDTLS_SSL_PRESET_DEFAULT);
  if (!error)
    error = mbedtls_x509_crt_parse_file(&identity->certificates, certificates);
  /* A positive result counts certificates that could not be parsed, which a bundle may have. */
  if (error < 0) {
    explain(reason, "no certificate in ", certificates, error);
    tls_identity_drop(identity);
    return NULL;
  }
  mbedtls_ssl_conf_rng(config, fill_randomly, NULL);
  compat_conf_protocol(config);
  mbedtls_ssl_conf_ciphersuites(config, cipher_suites);
  return identity;
}

static bool load_key(struct tls_identity *identity, const char *path, struct tls_reason *reason) {
  if (!readable(path, reason))
    return false;
  int error = mbedtls_pk_parse_keyfile(&identity->key, path, NULL, fill_randomly, NULL);
  if (!error &&
      mbedtls_pk_check_pair(&identity->certificates.pk, &identity->key, fill_randomly, NULL)) {
    snprintf(reason->text, sizeof reason->text, "the key in %.256s is not the certificate's", path);
    return false;
  }
  if (!error)
    error = mbedtls_ssl_conf_own_cert(&identity->config, &identity->certificates, &identity->key);
  if (error)
    explain(reason, "no unencrypted RSA or ECDSA key in ", path, error);
  return !error;
}

struct tls_identity *tls_identity_load(const char *certificate, const char *key,
                                       struct tls_reason *reason) {
  struct tls_identity *identity = identity_new(MBEDTLS_SSL_IS_SERVER, certificate, reason);
  if (identity && load_key(identity, key, reason))
    return identity;
  tls_identity_drop(identity);
  return NULL;
}

static int put_outgoing(void *context, const unsigned char *data, size_t size) {
  struct tls *tls = context;
  return bytes_append(&tls->outgoing, data, size) ? (int)size : MBEDTLS_ERR_SSL_ALLOC_FAILED;
}

/* The queue keeps its memory, since it is filled again at once. */
static int take_incoming(void *context, unsigned char *data, size_t size) {
  struct tls *tls = context;
  size = MIN(size, bytes_length(&tls->incoming));
  if (!size)
    return MBEDTLS_ERR_SSL_WANT_READ;
  memcpy(data, bytes_front(&tls->incoming), size);
  tls->incoming.start += size;
  return (int)size;
}

void tls_free(struct tls *tls) {
  if (!tls)
    return;
  mbedtls_ssl_free(&tls->context);
  tls_identity_drop(tls->identity);
  bytes_free(&tls->incoming);
  bytes_free(&tls->outgoing);
  free(tls);
}

static struct tls *tls_new(struct tls_identity *identity) {
  struct tls *tls = calloc(1, sizeof *tls);
  if (!tls)
    return NULL;
  tls->identity = identity;
  identity->references++;
  mbedtls_ssl_init(&tls->context);
  if (mbedtls_ssl_setup(&tls->context, &identity->config)) {
    tls_free(tls);
    return NULL;
  }
  mbedtls_ssl_set_bio(&tls->context, tls, put_outgoing, take_incoming, NULL);
  return tls;
}

struct tls *tls_server(struct tls_identity *identity) {
  return tls_new(identity);
}

/* Accepts a certificate that lists the host's IP address, where the host was given as one. mbedTLS
 * 2 compares the host only with a certificate's DNS names. */
static int match_address(void *context, mbedtls_x509_crt *certificate, int depth, uint32_t *flags) {
  enum { ADDRESS_TAG = MBEDTLS_ASN1_CONTEXT_SPECIFIC | MBEDTLS_X509_SAN_IP_ADDRESS };
  const struct tls *tls = context;
  if (depth || !tls->address_bytes)
    return 0;
  for (const mbedtls_x509_sequence *name = &certificate->subject_alt_names; name; name = name->next)
    if (name->buf.tag == ADDRESS_TAG && name->buf.len == tls->address_bytes &&
        memcmp(name->buf.p, tls->address, tls->address_bytes) == 0)
      *flags &= ~(uint32_t)MBEDTLS_X509_BADCERT_CN_MISMATCH;
  return 0;
}

struct tls *tls_client(const char *ca_file, const char *host, struct tls_reason *reason) {
  struct tls_identity *identity = identity_new(MBEDTLS_SSL_IS_CLIENT, ca_file, reason);
  if (!identity)
    return NULL;
  mbedtls_ssl_conf_ca_chain(&identity->config, &identity->certificates, NULL);
  mbedtls_ssl_conf_authmode(&identity->config, MBEDTLS_SSL_VERIFY_REQUIRED);
  struct tls *tls = tls_new(identity);
  tls_identity_drop(identity);
  int error = tls ? mbedtls_ssl_set_hostname(&tls->context, host) : MBEDTLS_ERR_SSL_ALLOC_FAILED;
  if (error) {
    explain(reason, "cannot set up TLS for ", host, error);
    tls_free(tls);
    return NULL;
  }
  if (inet_pton(AF_INET, host, tls->address) == 1)
    tls->address_bytes = sizeof(struct in_addr);
  else if (inet_pton(AF_INET6, host, tls->address) == 1)
    tls->address_bytes = sizeof(struct in6_addr);
  mbedtls_ssl_set_verify(&tls->context, match_address, tls);
  return tls;
}

struct bytes *tls_incoming(struct tls *tls) {
  return &tls->incoming;
}

bool tls_established(const struct tls *tls) {
  return tls->established;
}

bool tls_distrusts(const struct tls *tls) {
  return tls->distrusts;
}

static void explain_distrust(uint32_t flags, struct tls_reason *reason) {
  if (flags & MBEDTLS_X509_BADCERT_NOT_TRUSTED)
    *reason = (struct tls_reason){"its certificate is not signed by a trusted authority"};
  else if (flags & MBEDTLS_X509_BADCERT_CN_MISMATCH)
    *reason = (struct tls_reason){"its certificate is for another host name"};
  else
    mbedtls_x509_crt_verify_info(reason->text, sizeof reason->text, "", flags);
  reason->text[strcspn(reason->text, "\n")] = '\0';
}

static bool shake_hands(struct tls *tls, struct tls_reason *reason) {
  int error = mbedtls_ssl_handshake(&tls->context);
  tls->established = !error;
  tls->distrusts = error == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED;
  if (!error || error == MBEDTLS_ERR_SSL_WANT_READ)
    return true;
  if (tls->distrusts)
    explain_distrust(mbedtls_ssl_get_verify_result(&tls->context), reason);
  else
    explain(reason, "the TLS handshake failed", "", error);
  return false;
}

bool tls_open(struct tls *tls, struct bytes *plain, struct tls_reason *reason) {
  if (!tls->established && !shake_hands(tls, reason))
    return false;
  while (tls->established) {
    uint8_t *room = bytes_reserve(plain, RECORD_BYTES);
    int count =
        room ? mbedtls_ssl_read(&tls->context, room, RECORD_BYTES) : MBEDTLS_ERR_SSL_ALLOC_FAILED;
    if (count == MBEDTLS_ERR_SSL_WANT_READ)
      break;
    if (count <= 0) {
      explain(reason, "TLS has ended", "", count ? count : MBEDTLS_ERR_SSL_CONN_EOF);
      return false;
    }
    plain->end += (size_t)count;
  }
  return true;
}

bool tls_seal(struct tls *tls, struct bytes *plain, struct bytes *wire) {
  size_t left = tls->established ? MIN(bytes_length(plain), TLS_SEAL_BYTES) : 0;
  while (left) {
    int count = mbedtls_ssl_write(&tls->context, bytes_front(plain), left);
    if (count <= 0)
      return false;
    bytes_consume(plain, (size_t)count);
    left -= (size_t)count;
  }
  bytes_swap(wire, &tls->outgoing);
  return true;
}
