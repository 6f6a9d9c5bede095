import json
import os

from program_case import ProgramCase


class CommandLine(ProgramCase):
    def test_version(self):
        self.assertRegex(self.program("tessel", "--version").stdout, r"^tessel \d+\.\d+\.\d+\n$")

    def test_help_lists_the_commands(self):
        self.assertIn("devices", self.program("tessel", "--help").stdout)

    def test_text_and_json_name_the_same_devices(self):
        devices = json.loads(self.program("tessel", "devices", "--json").stdout)
        text = self.program("tessel", "devices").stdout
        self.assertTrue(devices)
        for device in devices:
            self.assertIn(f"{device['name']}  {device['description']}\n", text)
            self.assertGreaterEqual(device["features"]["warp_size"], 4)
            self.assertGreater(device["features"]["memory_bytes"], 0)

    def test_a_missing_vulkan_driver_is_named(self):
        none = str(self.folder / "none.json")
        environment = {**os.environ, "VK_ICD_FILENAMES": none, "VK_DRIVER_FILES": none}
        self.assertNotIn("vulkan", self.program("tessel", "devices", env=environment).stdout)
        environment["TESSEL_DEVICE"] = "vulkan"
        result = self.program("tessel-demo", "picture.png", status=1, env=environment)
        self.assertRegex(result.stderr, "no Vulkan (driver|loader) was found|knows no such kind")

    def test_wrong_usage_names_the_mistake(self):
        mistakes = [([], "subcommand"), (["device"], "device"), (["devices", "--xml"], "--xml")]
        for arguments, named in mistakes:
            with self.subTest(arguments):
                result = self.program("tessel", *arguments, status=2)
                self.assertRegex(result.stderr, f"^tessel: error: .*{named}")
                self.assertEqual(result.stdout, "")

    def test_output_that_is_lost_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = self.program("tessel", "devices", status=1, stdout=full)
        self.assertIn("cannot write to standard output", result.stderr)
