import os
import shlex
from pathlib import Path

from program_case import BUILD, ProgramCase

HERE = Path(__file__).resolve().parent
CMAKE = os.environ["CMAKE"]


class InstalledTree(ProgramCase):
    def setUp(self):
        super().setUp()
        self.command(CMAKE, "--install", BUILD, "--prefix", self.folder / "staging")
        self.prefix = (self.folder / "staging").rename(self.folder / "moved")

    def assert_runs(self, program):
        self.assertRegex(self.command(program).stdout, r"^(841\.3\d\n){4}$")

    def test_find_package(self):
        search = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        self.command(CMAKE, "-S", HERE / "consumer", "-B", "b", search)
        self.command(CMAKE, "--build", "b")
        self.assert_runs(self.folder / "b/consumer")

    def test_pkg_config(self):
        [description] = self.prefix.rglob("tessel.pc")
        environment = {**os.environ, "PKG_CONFIG_PATH": str(description.parent)}
        flags = self.command("pkg-config", "--cflags", "--libs", "tessel", env=environment).stdout
        source = HERE / "../../examples/readme.cpp"
        self.command(os.environ["CXX"], "-std=c++20", source, *shlex.split(flags), "-o", "program")
        self.assert_runs(self.folder / "program")

    def test_command_line(self):
        self.assertIn("warps of", self.command(self.prefix / "bin/tessel", "devices").stdout)
