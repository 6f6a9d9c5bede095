"""Writes small modules at random, each around one declaration, function header or call."""

import random

HEADER = (
    ".version 9.0\n.target sm_90\n.address_size 64\n"
    ".global .u32 in_global[4]; .const .u32 in_const; .shared .u32 in_shared; .func known() {}\n"
)
SPACES = ".reg .const .global .local .param .shared".split()
TYPES = (
    ".b8 .b16 .b32 .b64 .b128 .u8 .u16 .u32 .u64 .s8 .s32 .s64 .f16 .f16x2 .bf16 .f32 .f64 .pred "
    ".texref .surfref"
).split()
SHAPES = ["[4]", "[4]", "[]", "[0]", "[2][2]", "[][2]", "[2][]", "<3>", "<0>", "[1+1]"]
VALUES = (
    "1 -1 300 1.5 0f3F800000 0d3FF0000000000000 1+2 in_global in_global+4 in_const in_shared known "
    "generic(in_global) generic(known) 0xFF(in_global) 0xF(in_global) nowhere"
).split()
DIRECTIVES = (
    ".noreturn;.maxntid 1;.maxntid 0;.reqntid 1, 2, 3;.reqntid 1, 2, 3, 4;.maxnreg 32;.maxnreg 0;"
    ".minnctapersm 1;.explicitcluster;.reqnctapercluster 2;.maxclusterrank 2;.blocksareclusters;"
    ".abi_preserve 8"
).split(";")
FORMALS = (
    ".reg .b32 {};.reg .u64 {};.reg .f32 {};.reg .pred {};.reg .b16 {};.reg .v2 .b32 {};"
    ".param .b32 {};.param .u64 {};.param .f32 {};.param .b8 {};.param .b32 {}[2];"
    ".param .align 8 .b8 {}[8];.param .align 4 .b8 {}[4];.param .b8 {}[];"
    ".param .u32 {};.param .align 8 .b32 {};.param .align 8 .b8 {}[];.param .align 16 .b8 {}[8]"
).split(";")
ARGUMENTS = "1 1.5 _ %tid.x in_global known nowhere".split()


class Modules:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def maybe(self, share: float, choices: list[str]) -> str:
        return self.random.choice(choices) if self.random.random() < share else ""

    def linkage(self, share: float) -> str:
        return self.maybe(share, [".extern", ".visible", ".weak", ".common"])

    def declaration(self, name: str, usual_spaces: list[str]) -> str:
        parts = [
            self.maybe(0.15, SPACES) or self.random.choice(usual_spaces),
            self.maybe(0.2, [".align 1", ".align 16", ".align 3", ".align 0"]),
            self.maybe(0.15, [".v2", ".v4", ".v8"]),
            self.random.choice(TYPES),
            self.maybe(0.05, [".ptr", ".ptr.global.align 8", ".ptr.param"]),
            name + self.maybe(0.4, SHAPES),
        ]
        return " ".join(filter(None, parts))

    def variable(self) -> str:
        text = self.declaration("x", [".global", ".const", ".shared"])
        form = self.maybe(0.5, ["@", "@", "{@}", "{@, @}", "{}", "{{@, @}}", "{{@}, {@, @}}"])
        if form:
            text += " = " + form.replace("@", self.random.choice(VALUES))
        if self.random.random() < 0.7:
            return f"{self.linkage(0.3)} {text};"
        return f".entry k() {{ {self.linkage(0.05)} {text}; }}"

    def local(self) -> str:
        return f".entry k() {{ {self.declaration('x', ['.reg', '.local', '.param'])}; }}"

    def function(self) -> str:
        if self.random.random() < 0.4:
            head = f".entry f({self.declaration('x', ['.param'])}"
        else:
            result = self.maybe(0.3, [f"({self.declaration('y', ['.param', '.reg'])})"])
            head = f".func {result} f({self.declaration('x', ['.param', '.reg'])}"
        head += self.maybe(0.2, [", .param .b32 z", ", .param .b32 x"]) + ")"
        directives = " ".join(self.maybe(0.2, DIRECTIVES) for _ in range(2))
        return f"{self.linkage(0.3)} {head} {directives} {self.maybe(0.2, [';']) or '{}'}"

    def twice(self) -> str:
        """One name is declared two times."""
        form = self.random.choice([".func f(@) !", ".func (@) f() !", ".global .u32 f#;"])
        formal = self.random.choice(FORMALS)
        return "\n".join(
            self.linkage(0.5)
            + " "
            + form.replace("@", (self.maybe(0.3, FORMALS) or formal).format("x"))
            .replace("!", self.random.choice([";", "{}"]))
            .replace("#", self.maybe(0.4, ["[4]", "[]", "[2]", " = 1"]))
            for _ in range(2)
        )

    def call(self) -> str:
        formal = self.random.choice(FORMALS)
        given = (self.maybe(0.7, FORMALS) or formal).format("a").replace("[]", "[4]")
        operand = self.maybe(0.25, ARGUMENTS) or self.maybe(0.05, ["a, a"]) or "a"
        shape = self.random.choice(["{} ({})", "({1}) {0} ()"])
        call = f"call f, ({operand})" if shape[0] == "{" else f"call ({operand}), f, ()"
        guard = self.maybe(0.1, ["@p"])
        if self.random.random() < 0.7:
            callee = f".func {shape.format('f', formal.format('x'))} {{}}"
            return f"{callee}\n.entry k() {{ .reg .pred p; {given}; {guard} {call}; }}"
        prototype = f"through: .callprototype {shape.format('_', formal.format('_'))};"
        registers = f".reg .pred p; .reg {self.maybe(0.2, TYPES[:9]) or '.b64'} f;"
        return f".entry k() {{ {registers} {given}; {prototype} {guard} {call}, through; }}"

    def modules(self, count: int) -> list[str]:
        """Each is to follow `HEADER`."""
        makers = [self.variable, self.variable, self.local, self.function, self.twice, self.call]
        return list(dict.fromkeys(self.random.choice(makers)().strip() for _ in range(count)))
