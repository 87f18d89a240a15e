"""A daemon that listens over TLS on loopback, with certificates and tokens made for the test."""

import hashlib
import socket
import ssl
import struct

import driver_files
from harness import PATIENCE_SECONDS, Daemon, shared_cache
from inspection import InspectionTest
from test_protocol import field, request

ALICE, BOB = 60001, 60002
TOKENS = {ALICE: "alice's-token", BOB: "bob's-token"}


def token_line(user):
    return f"{user} {hashlib.sha256(TOKENS[user].encode()).hexdigest()}\n"


def hello(user):
    return request(1, 9, field(1, 1) + field(5, TOKENS[user].encode()))


class RemoteTest(InspectionTest):
    """Clients are ALICE, over TLS, unless they are given `self.locally` or another's token."""

    host = "127.0.0.1"

    def certify(self, name, names=None, issuer=None):
        if issuer:
            extensions = ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key",
                          "-addext", "basicConstraints=CA:false",
                          "-addext", f"subjectAltName={names}"]
        else:
            extensions = ["-addext", "keyUsage=keyCertSign"]  # Python 3.13 requires it of a CA
        self.execute("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:P-256", "-nodes", "-days", 2, "-subj", f"/CN={name}",
                     "-keyout", f"{name}.key", "-out", f"{name}.pem", *extensions,
                     env={"HEDDLE_URL": ""})

    def start_daemon(self):
        self.certify("ca")
        self.certify("server", f"IP:{self.host}", "ca")
        self.tokens = self.write("tokens", "version = 1\n" + token_line(ALICE) + token_line(BOB))
        self.port = self.reserve_port(self.host)
        written = f"[{self.host}]" if ":" in self.host else self.host
        self.url = f"tls+tcp://{written}:{self.port}"
        directory = self.directory / "daemon"
        directory.mkdir()
        # The harness writes `KEY = VALUE` lines under [daemon], so a key can open a section.
        config = {"[remote]\ncertificate": self.directory / "server.pem",
                  "key": self.directory / "server.key", "tokens": self.tokens}
        for user in TOKENS:
            driver_files.share(shared_cache(), user)
        self.daemon = Daemon(directory, self.environment, ["--listen", self.url], shared_cache(),
                             config)
        self.addCleanup(self.daemon.stop)
        self.config = directory / "heddled.conf"
        self.locally = {"HEDDLE_URL": self.daemon.url}
        self.environment.pop("HEDDLE_TOKEN_FILE", None)
        self.environment.update(HEDDLE_URL=self.url, HEDDLE_TOKEN=TOKENS[ALICE],
                                HEDDLE_CA_FILE=str(self.directory / "ca.pem"))

    def plain_socket(self):
        return self.enterContext(
            socket.create_connection((self.host, self.port), PATIENCE_SECONDS))

    def tls_socket(self):
        context = ssl.create_default_context(cafile=self.directory / "ca.pem")
        return self.enterContext(
            context.wrap_socket(self.plain_socket(), server_hostname=self.host))

    def greeted(self, user):
        connection = self.tls_socket()
        connection.sendall(hello(user))
        self.assertTrue(self.next_reply(connection).startswith(field(1, 1) + b"\x32"))  # Welcome
        return connection

    def next_reply(self, connection):
        """The next frame's message, or None once the daemon has hung up."""
        def take(count):
            data = b""
            while len(data) < count and (part := connection.recv(count - len(data))):
                data += part
            return data

        prefix = take(4)
        return take(struct.unpack("<I", prefix)[0]) if prefix else None
