"""The explorer at the far end of a real SSH session, to a server of the test's own on loopback."""

import os
import shlex
import shutil
import socket
import subprocess
import unittest
from pathlib import Path

from harness import DEMO, PROFNAV
from line import LineCase

SSHD = shutil.which("sshd", path=os.environ.get("PATH", "") + ":/usr/sbin")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@unittest.skipUnless(SSHD and shutil.which("ssh"), "sshd or ssh is not installed")
class OverSsh(LineCase):
    def setUp(self):
        super().setUp()
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key],
                           check=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.write("known", f"[127.0.0.1]:{self.port} {(self.folder / 'host.pub').read_text()}")
        config = self.write("sshd_config", f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {self.folder}/host
            AuthorizedKeysFile {self.folder}/user.pub
            AuthenticationMethods publickey
            AcceptEnv LANG
            PermitUserRC no
            PidFile none
            StrictModes no
        """)
        server = subprocess.Popen([SSHD, "-D", "-e", "-f", config], stderr=subprocess.PIPE,
                                  stdin=subprocess.DEVNULL, text=True)
        self.addCleanup(server.stderr.close)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        if "listening" not in (said := server.stderr.readline()):
            self.skipTest(f"sshd does not start: {said.strip()}")

    def connect(self):
        """From a terminal and a locale that the server has never heard of."""
        folder = shlex.quote(str(self.folder))
        command = f"echo $$ >{folder}/pid; HOME={folder} exec "
        self.open_line(
            ["ssh", "-t", "-F", "none", "-p", self.port, "-i", self.folder / "user",
             "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none",
             "-o", f"UserKnownHostsFile={self.folder}/known", "-o", "SendEnv=LANG", "127.0.0.1",
             command + shlex.join([PROFNAV, *map(str, DEMO)])],
            TERM="xterm-nonesuch", LANG="xx_YY.UTF-8",
        )
        self.wait_until(lambda: b"quit" in self.output or self.process.poll(), "the explorer")
        if self.process.poll() == 255:
            self.skipTest("sshd does not let this user in")
        self.assertIn("█".encode(), self.output)

    def test_keys_resizing_and_quitting(self):
        self.connect()
        self.send("b\x1b[B")
        self.expect("rt_frame 100%")
        self.resize(120, 40)
        self.expect("s sort")
        self.send("q")
        self.assertEqual(self.expect_end(), 0)
        self.assertTrue(self.is_restored())

    def test_nothing_is_left_running_when_the_link_drops(self):
        self.connect()
        pid = int((self.folder / "pid").read_text())
        self.assertTrue(is_running(pid))
        self.process.kill()
        self.wait_until(lambda: not is_running(pid), "the far end to stop")
