"""Who may use the server. Decisions about other addresses are tested without any connection."""

import logging
import os
from pathlib import Path
from unittest import mock

from absl import flags

from tests.support import scripted
from tests.support.base import TestCase
from tests.support.serving import TO_ENGLISH, ServerCase
from unmt_tf.api import serving
from unmt_tf.cli import serve as serve_command
from unmt_tf.serving import app
from unmt_tf.serving.access import AccessPolicy

REQUEST = {"q": "Haus", **TO_ENGLISH}
SITE = "https://www.example.org"


class PolicyTest(TestCase):
    def test_only_loopback_goes_without_a_key(self):
        for address in ("127.0.0.1", "127.0.0.2", "::1"):
            self.assertIsNone(AccessPolicy().listening_on("localhost", address).api_key)
        addresses = ["0.0.0.0", "::", "192.0.2.1", "2001:db8::1"]
        policies = [AccessPolicy().listening_on(address, address) for address in addresses]
        self.assertLen({policy.api_key for policy in policies}, len(addresses))
        for policy in policies:
            self.assertTrue(policy.accepts_key(policy.api_key))
            self.assertFalse(policy.accepts_key(""))

    def test_a_public_server_accepts_addresses_and_its_own_name_but_no_other_name(self):
        policy = AccessPolicy().listening_on("Box.example", "192.0.2.1")
        for host in ("192.0.2.7:5000", "[2001:db8::1]:80", "box.example:5000", "localhost"):
            self.assertTrue(policy.accepts_host(host), host)
        for host in ("other.example", "192.0.2.1.other.example", "", "["):
            self.assertFalse(policy.accepts_host(host), host)

    def test_a_malformed_host_or_origin_flag_is_refused(self):
        for host in ("https://a.example", "*", "*.example.org", "", "bücher.example"):
            with self.assertRefused("--allowed_hosts", host):
                AccessPolicy.from_flags(None, [host], [])
        for origin in ("a.example", "https://a.example/page", "https://*.example.org", "null", ""):
            with self.assertRefused("--allowed_origins", origin):
                AccessPolicy.from_flags(None, [], [origin])


class CommandTest(TestCase):
    def serve(self, *arguments, **environment):
        """Runs the command with a mock for a public socket. Returns its policy and its messages."""
        listener = mock.MagicMock()
        listener.__enter__().getsockname.return_value = ("0.0.0.0", 5000)
        values = flags.FlagValues()
        serve_command.define_flags(values)
        values(["serve", "--host=0.0.0.0", *arguments])
        with (
            mock.patch.dict(os.environ),
            mock.patch.multiple(
                serving,
                _listen=lambda *_: listener,
                find_model_or_export=lambda *_: Path("model"),
                languages_of=lambda *_: ["de", "en"],
                load_for_a_command=lambda *_: scripted.faithful(),
            ),
            mock.patch("uvicorn.Server"),
            mock.patch.object(app, "create_app") as create_app,
            self.assertLogs(serving.log, logging.INFO) as logs,
        ):
            os.environ.pop(serving.API_KEY_VARIABLE, None)
            os.environ.update(environment)
            serve_command.run(values)
        return create_app.call_args.args[1], "\n".join(logs.output)

    def test_a_public_server_makes_a_key_and_prints_it(self):
        policy, messages = self.serve()
        self.assertRegex(policy.api_key, r"\A\w{32}\Z")
        self.assertIn(policy.api_key, messages)

    def test_a_key_from_the_environment_is_used_and_never_printed(self):
        policy, messages = self.serve(UNMT_TF_API_KEY="secret")
        self.assertEqual(policy.api_key, "secret")
        self.assertNotIn("secret", messages)
        with self.assertRefused("UNMT_TF_API_KEY", "empty"):
            self.serve(UNMT_TF_API_KEY="")

    def test_a_glossary_must_say_which_language_each_column_is(self):
        with self.assertRefused("terms.csv", "names the languages"):
            self.serve(f"--glossary={self.file('terms.csv', 'Gift,poison')}")

    def test_the_flags_name_hosts_and_origins(self):
        policy, _ = self.serve("--allowed_hosts=a.example,b.example", f"--allowed_origins={SITE}")
        self.assertEqual(policy.allowed_hosts, {"a.example", "b.example"})
        self.assertEqual(policy.allowed_origins, {SITE})


class HeadersTest(ServerCase):
    def test_a_foreign_host_is_refused_on_every_route(self):
        self.start()
        for host in ("other.example", "localhost.other.example", "192.0.2.1"):
            answers = [self.get(path, Host=host) for path in ("/", "/frontend/settings")]
            for status, answer in [*answers, self.post("/translate", REQUEST, Host=host)]:
                self.assertEqual(status, 403)
                self.assertIn("--allowed_hosts", answer["error"])
        for host in ("LocalHost:8000", "[::1]:5000", "127.0.0.1"):
            self.assertEqual(self.post("/translate", REQUEST, Host=host)[0], 200)

    def test_a_foreign_origin_is_refused_before_any_work(self):
        self.start()
        for origin in (SITE, "null", f"http://127.0.0.1:{self.port + 1}", "http://["):
            status, answer = self.post("/translate", REQUEST, Origin=origin)
            self.assertEqual(status, 403)
            self.assertIn("--allowed_origins", answer["error"])
        self.assertEmpty(self.translator.backend.batches)
        self.assertEqual(self.post("/translate", REQUEST, Origin=self.url.rstrip("/"))[0], 200)

    def test_the_page_works_behind_a_proxy_whether_or_not_that_passes_the_host_on(self):
        self.start(allowed_hosts=["Translate.example.org"])
        for host in ("translate.example.org", f"127.0.0.1:{self.port}"):
            headers = {"Host": host, "Origin": "https://translate.example.org:8443"}
            self.assertEqual(self.post("/translate", REQUEST, **headers)[0], 200)
            self.assertEqual(self.post("/translate", REQUEST, Host=host, Origin=SITE)[0], 403)

    @TestCase.cases(named=("HTTPS://www.example.org:443/", SITE), any=("*", "*"))
    def test_an_allowed_origin_can_read_answers_and_errors(self, case):
        flag, expected = case
        self.start(scripted.faithful(rewrite=lambda words: 1 / 0), allowed_origins=[flag])
        preflight = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type",
        }
        for client, status in [
            (self.send("OPTIONS", "/translate", Origin=SITE, **preflight), 200),
            (self.send("GET", "/languages", Origin=SITE), 200),
            (self.send("POST", "/translate", {}, Origin=SITE), 400),
            (self.send("POST", "/translate", REQUEST, Origin=SITE), 500),
        ]:
            response = client.getresponse()
            self.assertEqual(response.status, status)
            self.assertEqual(response.headers["Access-Control-Allow-Origin"], expected)
