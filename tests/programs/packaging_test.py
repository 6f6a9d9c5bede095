import os
import shlex
from pathlib import Path

from program_case import BUILD, ProgramCase

HERE = Path(__file__).resolve().parent
CMAKE = os.environ["CMAKE"]
MSL_PROGRAM = """#include <cstdio>
#include <tessel/msl/optimize.hpp>
int main() { std::puts(tessel::msl::optimize("kernel void k() {}").decline.reason.c_str()); }
"""
MSL_PROJECT = """cmake_minimum_required(VERSION 3.25)
project(main LANGUAGES CXX)
find_package(tessel REQUIRED)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE tessel::msl)
"""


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

    def build_with_pkg_config(self, source):
        [description] = self.prefix.rglob("tessel.pc")
        environment = {**os.environ, "PKG_CONFIG_PATH": str(description.parent)}
        flags = self.command("pkg-config", "--cflags", "--libs", "tessel", env=environment).stdout
        self.command(os.environ["CXX"], "-std=c++20", source, *shlex.split(flags), "-o", "program")
        return self.folder / "program"

    def test_pkg_config(self):
        self.assert_runs(self.build_with_pkg_config(HERE / "../../examples/readme.cpp"))

    def test_the_metal_optimiser_links_alone_and_by_pkg_config(self):
        (self.folder / "main.cpp").write_text(MSL_PROGRAM)
        (self.folder / "CMakeLists.txt").write_text(MSL_PROJECT)
        self.command(CMAKE, "-S", ".", "-B", "b", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.command(CMAKE, "--build", "b")
        for program in self.folder / "b/main", self.build_with_pkg_config("main.cpp"):
            self.assertIn("no matrix load", self.command(program).stdout)

    def test_command_line(self):
        self.assertIn("warps of", self.command(self.prefix / "bin/tessel", "devices").stdout)
