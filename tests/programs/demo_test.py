import os

from PIL import Image

from program_case import ProgramCase


class Demo(ProgramCase):
    def test_checks_itself_and_draws(self):
        self.assertRegex(self.program("tessel-demo", "out.png").stdout, r"agrees. Speed-up: \d")
        with Image.open(self.folder / "out.png") as picture:
            self.assertEqual(picture.size, (1280, 800))
            self.assertGreater(len(picture.getcolors(1 << 24)), 100)

    def test_unknown_device(self):
        environment = {**os.environ, "TESSEL_DEVICE": "abacus"}
        self.assertIn("abacus", self.program("tessel-demo", status=1, env=environment).stderr)
