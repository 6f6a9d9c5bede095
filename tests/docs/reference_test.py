"""Holds the language's reference to its headers, and the README to its example."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ["language", "maths", "simd", "structs", "tiles"]
HIDDEN = [
    r"^namespace detail \{\n(?:.+\n){1,2}\}\n",
    r"^namespace detail \{\n(?:.*\n)*?\}  // namespace detail\n",
    r"^namespace tessel::detail\b.*\{\n(?:.*\n)*?\}  // namespace tessel::detail.*\n",
    r"^ private:\n(?:.*\n)*?\};\n",
    r"//.*",
]
# Declarations start at the margin, and members two spaces in.
DECLARED = [
    r"^(?:class|struct|enum class|concept|using) (\w+)\b(?!::)",
    r"^inline constexpr \w+ (\w+)",
    r"^(?:  )?(?!return|requires|if)[A-Za-z][\w:<>,& ]*[\w>&] (\w+)\(.*(?:[{,}]|\) const|\);|\) const;)$",
    r"^(?:TESSEL_DETAIL_(?:FUNCTION|FUNCTION_AS|SATURATING|SHUFFLE|REDUCTION)|  X)\((\w+)",
]
# Members that only Tessel's own code calls, and words that only look like functions.
INTERNAL = {"handle", "core", "plane", "B", "operand", "operator"}


def declared_in(text, patterns):
    for pattern in HIDDEN:
        text = re.sub(pattern, "", text, flags=re.M)
    return {name for pattern in patterns for name in re.findall(pattern, text, re.M)}


def words_of_code(page):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", page.read_text()))))


class Reference(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.documented = set().union(*(words_of_code(ROOT / f"docs/{page}.md") for page in REFERENCE))

    def test_every_public_name_of_the_language(self):
        headers = (ROOT / "include/tessel/lang").glob("*.hpp")
        names = set().union(*(declared_in(header.read_text(), DECLARED) for header in headers))
        self.assertLessEqual({"Slice", "get_or", "erfc", "atomic_xor", "team_arrive"}, names)
        self.assertEqual(sorted(names - INTERNAL - self.documented), [])

    def test_every_feature(self):
        names = declared_in((ROOT / "include/tessel/ir/features.hpp").read_text(), [r"^  \S+ (\w+)\S* = "])
        self.assertIn("max_grid_extent", names)
        self.assertEqual(sorted(names - self.documented), [])

    def test_the_readme_shows_the_kernel_that_its_example_runs(self):
        shown = re.search(r"^F32 gelu.*?^\}$", (ROOT / "README.md").read_text(), re.M | re.S)
        self.assertIn(shown[0], (ROOT / "examples/readme.cpp").read_text())
