import math
import os
import random
import resource
import signal
import struct
import zlib

from PIL import Image, ImageOps

from program_case import ProgramCase

WIDTH, HEIGHT = 37, 21
ORIENTATION = 0x0112


def noise(mode):
    count = WIDTH * HEIGHT * Image.getmodebands(mode)
    return Image.frombytes(mode, (WIDTH, HEIGHT), random.Random(1).randbytes(count))


def ramps():
    """Smooth enough for JPEG decoders to agree, and different under every turn."""
    pixels = [(6 * x, 11 * y, 90) for y in range(HEIGHT) for x in range(WIDTH)]
    picture = Image.new("RGB", (WIDTH, HEIGHT))
    picture.putdata(pixels)
    return picture


def deep_png(colour_type, samples):
    """Pillow does not write 16-bit colour."""

    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    pitch = len(samples) // HEIGHT
    rows = [samples[y * pitch : (y + 1) * pitch] for y in range(HEIGHT)]
    data = b"".join(b"\0" + struct.pack(f">{pitch}H", *row) for row in rows)
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 16, colour_type, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(data)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def blurred(band, sigma):
    taps = range(-math.ceil(3 * sigma), math.ceil(3 * sigma) + 1)
    weights = {(i, j): math.exp(-(i * i + j * j) / (2 * sigma**2)) for i in taps for j in taps}
    total = sum(weights.values())
    pixels = band.load()

    def at(x, y):
        return pixels[min(max(x, 0), WIDTH - 1), min(max(y, 0), HEIGHT - 1)]

    return [
        sum(weight * at(x + i, y + j) for (i, j), weight in weights.items()) / total
        for y in range(HEIGHT)
        for x in range(WIDTH)
    ]


class FilterCase(ProgramCase):
    def filtered(self, name, *options, output="out.png"):
        self.program("tessel-filter", name, output, *options)
        with Image.open(self.folder / output) as picture:
            return picture.copy()

    def assert_close(self, actual, expected, tolerance):
        self.assertEqual(len(actual), len(expected))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(actual, expected)), tolerance)

    def assert_looks_like(self, actual, expected, tolerance=0):
        self.assertEqual(actual.size, expected.size)
        visible = [picture.convert("RGBA").convert("RGBa") for picture in (actual, expected)]
        self.assert_close(visible[0].tobytes(), visible[1].tobytes(), tolerance)


class Formats(FilterCase):
    def assert_read_as_pillow_does(self, picture, name, tolerance=0, **options):
        picture.save(self.folder / name, **options)
        with Image.open(self.folder / name) as saved:
            expected = ImageOps.exif_transpose(saved)
        self.assert_looks_like(self.filtered(name, "--sigma", 0), expected, tolerance)

    def test_png_colour_types(self):
        for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]:
            with self.subTest(mode):
                source = noise("RGB" if mode == "P" else "RGBA")
                self.assert_read_as_pillow_does(source.convert(mode), "in.png")

    def test_png_with_a_transparent_colour(self):
        for mode in ["L", "P", "RGB"]:
            with self.subTest(mode):
                picture = noise("RGB").convert(mode)
                key = picture.getpixel((3, 2))
                self.assert_read_as_pillow_does(picture, "in.png", transparency=key)

    def test_png_of_16_bits(self):
        for mode, colour_type in [("L", 0), ("LA", 4), ("RGB", 2), ("RGBA", 6)]:
            with self.subTest(mode):
                picture = noise(mode)
                samples = [max(257 * sample - 100, 0) for sample in picture.tobytes()]
                (self.folder / "in.png").write_bytes(deep_png(colour_type, samples))
                self.assert_looks_like(self.filtered("in.png", "--sigma", 0), picture)

    def test_jpeg_kinds(self):
        for mode in ["L", "RGB", "CMYK"]:
            for progressive in [False, True]:
                with self.subTest(mode=mode, progressive=progressive):
                    picture = ramps().convert(mode)
                    self.assert_read_as_pillow_does(picture, "in.jpg", 4, progressive=progressive)

    def test_exif_orientation(self):
        for name in ["in.jpg", "in.png"]:
            for orientation in range(10):
                with self.subTest(name=name, orientation=orientation):
                    exif = Image.Exif()
                    exif[ORIENTATION] = orientation
                    self.assert_read_as_pillow_does(ramps(), name, 4, exif=exif)

    def test_content_decides_the_format_whatever_the_name(self):
        self.assert_read_as_pillow_does(ramps(), "mon été {0} %s.png", 4, format="JPEG")

    def test_jpeg_output_lies_over_white(self):
        Image.new("RGBA", (8, 8), (0, 0, 0, 51)).save(self.folder / "in.png")
        expected = Image.new("L", (8, 8), 204)
        self.assert_looks_like(self.filtered("in.png", output="out.JPG"), expected, 2)


class Effects(FilterCase):
    def test_each_matches_its_formula(self):
        formulas = {
            "blur": lambda sharp, soft: soft,
            "sharpen": lambda sharp, soft: min(max(2 * sharp - soft, 0), 255),
            "edges": lambda sharp, soft: min(4 * abs(sharp - soft), 255),
        }
        picture = noise("RGB")
        picture.save(self.folder / "in.png")
        for effect, formula in formulas.items():
            with self.subTest(effect):
                result = self.filtered("in.png", "--effect", effect, "--sigma", 1.5)
                for actual, band in zip(result.split(), picture.split()):
                    expected = list(map(formula, band.tobytes(), blurred(band, 1.5)))
                    self.assert_close(actual.tobytes(), expected, 0.51)

    def test_invisible_colour_does_not_spread(self):
        picture = Image.new("RGBA", (WIDTH, HEIGHT), (0, 255, 0, 0))
        picture.paste((255, 0, 0, 255), (10, 5, 20, 15))
        picture.save(self.folder / "in.png")
        result = self.filtered("in.png")
        self.assertEqual(result.getchannel("G").getextrema(), (0, 0))
        self.assertEqual(result.getpixel((9, 10))[0], 255)
        self.assert_close(result.getchannel("A").tobytes(), blurred(picture.split()[3], 2), 0.51)

    def test_one_pixel(self):
        picture = Image.new("RGB", (1, 1), (10, 20, 30))
        picture.save(self.folder / "in.png")
        self.assert_looks_like(self.filtered("in.png"), picture)


class Failures(FilterCase):
    def setUp(self):
        super().setUp()
        noise("RGB").save(self.folder / "in.png")
        (self.folder / "out.png").write_bytes(b"an earlier result")

    def assert_refused(self, arguments, message, status=1, **options):
        def files():
            return {path: path.is_file() and path.read_bytes() for path in self.folder.iterdir()}

        before = files()
        result = self.program("tessel-filter", *arguments, status=status, **options)
        self.assertRegex(result.stderr, f"^tessel-filter: error: .*{message}")
        self.assertEqual(files(), before)

    def test_unreadable_input(self):
        self.assert_refused(["none.png", "out.png"], "cannot read none.png: No such file")
        self.assert_refused([".", "out.png"], "Is a directory")

    def test_input_that_is_no_picture(self):
        noise("RGB").save(self.folder / "in.jpg")
        noise("RGB").save(self.folder / "steps.jpg", progressive=True)
        wholes = [(self.folder / name).read_bytes() for name in ["in.png", "in.jpg", "steps.jpg"]]
        for content in [b"", b"some words", *(whole[:-200] for whole in wholes)]:
            with self.subTest(content[:12]):
                (self.folder / "bad").write_bytes(content)
                self.assert_refused(["bad", "out.png"], "cannot read bad: .*not a whole PNG")

    def test_output_that_is_the_input(self):
        os.symlink("in.png", self.folder / "symbolic.png")
        os.link(self.folder / "in.png", self.folder / "hard.png")
        for name in ["in.png", "./in.png", "symbolic.png", "hard.png"]:
            with self.subTest(name):
                self.assert_refused(["in.png", name], "is the input itself")

    def test_unwritable_output(self):
        (self.folder / "folder.png").mkdir()
        self.assert_refused(["in.png", "none/out.png"], "cannot write none/out.png: No such file")
        self.assert_refused(["in.png", "folder.png"], "Is a directory")
        self.assert_refused(["in.png", "out.gif"], "must end in .png")

    def test_write_that_fails_halfway(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.assert_refused(["in.png", "out.png"], "too large", preexec_fn=limit_file_size)

    def test_wrong_options(self):
        self.assert_refused(["in.png", "out.png", "--device", "abacus"], "abacus")
        self.assert_refused(["in.png"], "output", status=2)
        self.assert_refused(["in.png", "out.png", "--effect", "glow"], "glow", status=2)
        for sigma in ["-1", "nan", "1e9"]:
            self.assert_refused(["in.png", "out.png", f"--sigma={sigma}"], "--sigma", status=2)
