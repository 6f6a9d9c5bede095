import re
import struct

from program_case import ProgramCase

RATE = r"{}: {} tokens in [\d.]+ s, [\d.]+ tokens a second\n"


class LlmTest(ProgramCase):
    def setUp(self):
        super().setUp()
        self.model = self.folder / "model.gguf"
        self.program("tessel-llm-sample", self.model)

    def llm(self, *arguments, **options):
        """Fails unless the output is UTF-8."""
        return self.program("tessel-llm", "model.gguf", *arguments, encoding="utf-8", **options)

    def refusal(self, *arguments, status=1):
        result = self.llm(*arguments, status=status)
        self.assertEqual(result.stdout, "")
        self.assertIn("tessel-llm: error: ", result.stderr)
        return result.stderr

    def replace(self, old, new):
        data = self.model.read_bytes()
        self.assertIn(old, data)
        self.model.write_bytes(data.replace(old, new))

    def file_tokens(self, data):
        (self.folder / "prompt.txt").write_bytes(data)
        return self.llm("--prompt-file", "prompt.txt", "--show-tokens").stdout

    def test_continues_a_prompt_and_reports_its_speed(self):
        result = self.llm("--prompt", "hello there", "--tokens", "012")
        self.assertRegex(result.stderr, RATE.format("prompt", 4) + RATE.format("decode", 11) + "$")
        self.assertGreater(len(result.stdout), 6)
        top = self.llm("--prompt", "hello there", "--tokens", 12, "--temperature", 1, "--top-p", 0)
        self.assertEqual(top.stdout, result.stdout)

    def test_a_seed_fixes_the_text(self):
        first, again, other = (
            self.llm("--prompt", "a", "--tokens", 30, "--temperature", 1, "--seed", seed).stdout
            for seed in (1, 1, 2)
        )
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_stops_at_the_end_of_the_context(self):
        result = self.llm("--prompt", "a", "--context", 5)
        self.assertIn("stopped at the end of the context, of 5 tokens", result.stderr)
        self.assertRegex(result.stderr, RATE.format("decode", 4))

    def test_stops_at_an_end_token(self):
        text = self.llm("--prompt", "a", "--tokens", 30).stdout
        letter = re.search(r"(?<![ w\d])[A-Z]", text)
        key = b"eos_token_id" + struct.pack("<I", 4)
        self.replace(key + struct.pack("<I", 319), key + struct.pack("<I", ord(letter[0])))
        stopped = self.llm("--prompt", "a", "--tokens", 30).stdout
        self.assertEqual(stopped, text[: letter.start()] + "\n")

    def test_perplexity_is_lower_for_the_likeliest_token(self):
        prompt = "hello there"
        likeliest = self.llm("--prompt", prompt, "--tokens", 1).stdout[:-1]
        best, other = (
            float(self.llm("--prompt", prompt + end, "--perplexity").stdout)
            for end in (likeliest, "?")
        )
        self.assertLess(best, other)
        # Logits of deviation 1 give random text about 320 times the root of e.
        self.assertTrue(150 < other < 2000, other)

    def test_shows_tokens_without_a_device(self):
        result = self.llm("--prompt", "hello<|user|>a", "--show-tokens", "--device", "none")
        self.assertEqual((result.stdout, result.stderr), ("264 317 97\n", ""))

    def test_a_prompt_file_is_the_same_however_it_was_saved(self):
        for data in (b"a\nb", b"a\nb\n", b"a\r\nb\r\n", b"a\rb\r", b"\xef\xbb\xbfa\r\nb"):
            self.assertEqual(self.file_tokens(data), "97 10 98\n", data)
        self.assertEqual(self.file_tokens(b"a\n\n"), "97 10\n")

    def test_names_other_encodings(self):
        for encoding, cause in (("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("cp1252", "0xE9")):
            (self.folder / "prompt.txt").write_text("café au lait", encoding)
            self.assertIn(cause, self.refusal("--prompt-file", "prompt.txt"))

    def test_warns_of_bytes_that_have_no_token(self):
        self.replace(struct.pack("<Q", 1) + b"x", struct.pack("<Q", 1) + b"\0")
        result = self.llm("--prompt", "axbx", "--show-tokens")
        self.assertEqual(result.stdout, "97 98\n")
        self.assertRegex(result.stderr, "warning: .* 2 of .* 0x78, at offset 1")

    def test_warns_of_a_model_with_no_pre_tokenizer(self):
        self.replace(b"tokenizer.ggml.pre", b"tokenizer.ggml.old")
        self.assertIn("no pre-tokenizer", self.llm("--prompt", "a", "--show-tokens").stderr)

    def test_refuses_a_prompt_before_it_opens_a_device(self):
        for arguments, message in (
            (("--prompt", "x" * 65), "65 tokens, but the model's context is 64"),
            (("--prompt", "x" * 9, "--context", 8), "9 tokens, but --context is 8"),
            (("--prompt", ""), "the prompt is empty"),
            (("--prompt", "x", "--perplexity"), "two or more"),
            (("--prompt-file", "absent.txt"), "absent.txt: No such file"),
        ):
            self.assertIn(message, self.refusal(*arguments, "--device", "none"))

    def test_names_what_is_wrong_with_a_model(self):
        self.assertRegex(self.refusal("--prompt", "a", "--context", 65), "65.*64")
        self.replace(b"ffn_up", b"ffn_on")
        self.assertIn("blk.0.ffn_up.weight", self.refusal("--prompt", "a"))
        self.replace(b"gpt-2", b"novel")
        self.assertIn('pre-tokenizer "novel"', self.refusal("--prompt", "a"))
        self.replace(b"llama", b"mamba")
        self.assertRegex(self.refusal("--prompt", "a"), "architecture.*mamba")
        self.model.write_bytes(self.model.read_bytes()[:-1])
        self.assertIn("model.gguf: truncated", self.refusal("--prompt", "a"))

    def test_wrong_usage(self):
        self.assertIn("--prompt", self.refusal(status=2))
        for option, value in (
            ("--prompt-file", "prompt.txt"),
            ("--tokens", 0),
            ("--tokens", -1),
            ("--tokens", 1.5),
            ("--context", 0),
            ("--temperature", -1),
            ("--temperature", "nan"),
            ("--top-p", 1.5),
            ("--seed", -1),
            ("--seed", 2**64),
            ("--tokens", 2**32),
        ):
            self.assertIn(option, self.refusal("--prompt", "a", option, value, status=2))

    def test_reports_a_full_disk(self):
        with open("/dev/full", "w") as full:
            result = self.llm("--prompt", "a", stdout=full, status=1)
        self.assertIn("cannot write to standard output", result.stderr)
