"""Whatever is wrong with the store of compiled kernels costs a recompile and one warning."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from program_case import BUILD, ProgramCase


class CacheFaults(ProgramCase):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "caché" / "tessel"
        self.file = self.cache / "kernels.sqlite"
        self.env = {**os.environ, "TESSEL_CACHE": "on", "TESSEL_CACHE_DIR": f"{self.cache}/"}

    def use(self, first, count, *fault, found, warning=None, **options):
        result = self.program("tessel-cache-user", first, count, *fault, env=self.env, **options)
        self.assertEqual(result.stdout, str(found))
        self.assertRegex(result.stderr, f"^warning: .*{warning}.*\n$" if warning else "^$")

    def ask(self, statement):
        with closing(sqlite3.connect(self.file)) as database, database:
            return database.execute(statement).fetchone()

    def test_a_damaged_file_is_replaced(self):
        self.use(2, 3, found=0)
        sound = self.file.read_bytes()
        for damaged in b"x" * 5000, sound[:6000], sound[:4096] + b"\xff" * (len(sound) - 4096):
            self.file.write_bytes(damaged)
            self.use(2, 3, found=0, warning="kernels.sqlite is damaged")
            self.use(2, 3, found=3)

    def test_a_damaged_kernel_is_compiled_again(self):
        self.use(2, 3, found=0)
        self.ask("UPDATE kernels SET code = substr(code, 2) WHERE rowid < 3")
        self.use(2, 3, found=1, warning="a kernel in .* is damaged")
        self.use(2, 3, found=3)

    def test_a_read_only_file_is_still_read(self):
        self.use(2, 3, found=0)
        self.use(2, 3, "read-only", found=3)
        self.use(2, 6, "read-only", found=3, warning="readonly.*not kept")

    def test_a_folder_that_cannot_be_made_is_named(self):
        self.cache.parent.write_text("a file")
        self.use(2, 3, found=0, warning="cannot make .*caché")

    def test_a_newer_or_foreign_file_is_left_alone(self):
        self.use(2, 3, found=0)
        for change, cause in ("user_version = 2", "newer"), ("application_id = 7", "another"):
            self.ask(f"PRAGMA {change}")
            before = self.file.read_bytes()
            self.use(2, 3, found=0, warning=cause)
            self.assertEqual(self.file.read_bytes(), before)

    def test_a_limit_on_the_size_of_files_ends_no_program(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

        self.use(2, 3, found=0, warning="not kept", preexec_fn=limit)
        self.use(2, 3, found=0)

    def at_each_write(self, fault):
        """Yields each run that the fault stops from adding two kernels to a file, or to none."""
        for stored in 0, 2:
            shutil.rmtree(self.cache, ignore_errors=True)
            self.use(2, stored, found=0)
            before = self.file.read_bytes() if stored else b""
            for write in range(1, 1000):
                self.cache.mkdir(0o700, parents=True, exist_ok=True)
                self.file.write_bytes(before)
                self.file.chmod(0o600)
                words = [BUILD / "bin/tessel-cache-user", "4", "2", fault, str(write)]
                result = subprocess.run(words, env=self.env, capture_output=True, text=True)
                if result.returncode == 0 and not result.stderr:
                    break
                yield result
                self.use(2, stored, found=stored)
                # This also undoes what was half written.
                self.use(9, 1, found=0)
                self.assertEqual(self.ask("PRAGMA integrity_check"), ("ok",))
            self.assertGreater(write, 4)

    def test_a_disk_that_fills_at_any_write_harms_nothing(self):
        for result in self.at_each_write("full"):
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr, "^warning: .*disk is full.*\n$")

    def test_a_process_that_is_killed_in_any_write_harms_nothing(self):
        for result in self.at_each_write("killed"):
            self.assertEqual(result.returncode, -signal.SIGKILL)

    def test_eight_processes_share_it_while_one_is_killed(self):
        def run(number):
            # The one that is killed has kernels of its own, so it is sure to write.
            work = ["100", "10", "killed", "6"] if number == 3 else [str(2 + 5 * number), "10"]
            words = [BUILD / "bin/tessel-cache-user", *work]
            return subprocess.run(words, env=self.env, capture_output=True, text=True)

        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(run, range(8)))
        self.assertEqual([result.stderr for result in results], [""] * 8)
        self.assertEqual([result.returncode for result in results], [0] * 3 + [-signal.SIGKILL] + [0] * 4)
        self.assertEqual(self.ask("PRAGMA integrity_check"), ("ok",))
        self.use(2, 25, found=25)
        self.use(27, 20, found=20)

    def test_it_is_made_for_its_user_alone(self):
        self.use(2, 1, found=0, umask=0)
        self.assertEqual([path.stat().st_mode & 0o777 for path in (self.cache, self.file)],
                         [0o700, 0o600])

    def test_no_code_is_loaded_that_others_could_have_written(self):
        self.use(2, 3, found=0)
        for path, mode in (self.cache, 0o777), (self.cache, 0o770), (self.file, 0o666):
            path.chmod(mode)
            self.use(2, 3, found=0, warning="other users may write to")
            path.chmod(mode & 0o755)
            self.use(2, 3, found=3)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_no_code_of_another_user_is_loaded(self):
        self.use(2, 3, found=0)
        os.chown(self.file, 12345, 12345)
        self.use(2, 3, found=0, warning="belongs to another user")
